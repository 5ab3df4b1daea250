import { chromium } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { chromiumPath } from './chromium.ts';

if (!chromiumPath && process.env.CI) throw new Error('Chromium is not on PATH.');
if (!chromiumPath) console.warn('Chromium is not on PATH, so the tests of the web app are skipped.');

export const browserTest = test.skipIf(!chromiumPath);

/** A page that is signed in as the owner of a server from `serve`. A script error or a request to another host fails the test. */
export async function openApp(server, { link = server.link, ...options } = {}) {
  const browser = await chromium.launch({ executablePath: chromiumPath });
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
  const faults = [];
  page.setDefaultTimeout(30_000);
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on(
    'request',
    (request) => /^(http:\/\/127\.0\.0\.1:|data:|blob:)/.test(request.url()) || faults.push(request.url()),
  );
  onTestFinished(async () => {
    await browser.close();
    expect(faults).toEqual([]);
  });
  await page.goto(link);
  await page.getByRole('navigation', { name: 'Main' }).waitFor();
  return page;
}

export const press = (page, name) => page.getByRole('button', { name, exact: true }).click();

export const submit = (page) => page.getByRole('dialog').locator('[type=submit]').click();

export const soon = (read) => expect.poll(read, { timeout: 30_000 });
