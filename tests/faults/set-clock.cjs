// Preloaded into a process and its children. Their clock is off by the milliseconds that the file CLOCK names holds.
const { readFileSync } = require('node:fs');

const RealDate = Date;
const now = () => RealDate.now() + Number(readFileSync(process.env.CLOCK, 'utf8'));

globalThis.Date = new Proxy(RealDate, {
  construct: (_, given, target) => Reflect.construct(RealDate, given.length > 0 ? given : [now()], target),
  get: (_, name) => (name === 'now' ? now : RealDate[name]),
});
