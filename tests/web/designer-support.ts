import { openApp } from '../support/browser.ts';

const exact = true;

/** The designer of a server, worked as a person works it. */
export async function openDesigner(server, options) {
  const page = await openApp(server, options);
  const details = page.getByRole('region', { name: 'Details' }).or(page.locator('.sheet'));
  const button = (name, within = page) => within.getByRole('button', { name, exact });
  const group = (name, within = details) => within.getByRole('group', { name, exact });
  const field = (label, within = details) => within.getByLabel(label, { exact });
  const node = (name) => page.locator(`[data-node="${name}"]`);
  const home = () => page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name: 'Designer' }).click();

  async function fill(values, within = details) {
    for (const [label, value] of Object.entries(values)) {
      const control = field(label, within).and(page.locator('input, textarea, select'));
      if (await control.evaluate((element) => element.matches('select'))) await control.selectOption({ label: value });
      else await control.fill(value);
    }
  }

  /** Unfolds a part of the form. */
  async function part(name, within = details) {
    const fold = button(name, within);
    if ((await fold.getAttribute('aria-expanded')) === 'false') await fold.click();
    return group(name, within);
  }

  const checked = () => page.locator('[aria-label="Checks"][aria-busy="false"]').waitFor();

  return {
    page,
    details,
    button,
    field,
    node,
    fill,
    part,
    checked,
    more: (within = details) =>
      within
        .getByRole('button', { name: /^More options/ })
        .last()
        .click(),
    open: (file) => page.goto(`${server.url}/#/design/${file}`),
    async create(kind, name) {
      await home();
      await page.getByRole('button', { name: new RegExp(`^New ${kind}`) }).click();
      await fill({ Name: name }, page.getByRole('dialog'));
      await button('Create').click();
      await page.getByRole('heading', { name, exact, level: 1 }).waitFor();
    },
    async openConnections() {
      await home();
      await page.getByRole('link', { name: 'Connections and settings' }).click();
    },
    async add(choice, name, values = {}) {
      await button(choice, page.getByRole('region', { name: 'Palette' })).click();
      await page.keyboard.type(name);
      await page.keyboard.press('Enter');
      await node(name).waitFor();
      await fill(values);
    },
    /** Adds a named entry to a part of the form, and gives that entry. */
    async entry(label, name, within = details) {
      await field(`New name in ${label}`, within).fill(name);
      await button(`Add to ${label}`, within).click();
      return group(name, within);
    },
    async drag(from, to) {
      await page.locator(`[data-node="${from}"] + .source`).hover();
      await page.mouse.down();
      await node(to).hover();
      await page.mouse.up();
    },
    async save() {
      await button('Save').click();
      await page.getByRole('status').getByText('Saved', { exact }).waitFor();
    },
  };
}
