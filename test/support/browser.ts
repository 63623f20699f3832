import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { afterAll, afterEach, jest } from '@jest/globals';
import { launchChromium } from './chromium.ts';

const require = createRequire(import.meta.url);
const AXE = readFileSync(require.resolve('axe-core/axe.min.js'), 'utf8');

export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true };

// A test starts a Davit and a browser, perhaps on a slow machine that is running other suites.
jest.setTimeout(240_000);
const STEP_TIMEOUT = 60_000;

let browser;
const opened = [];

/** A test fails if its page threw, broke the content security policy, or opened an alert. */
afterEach(async () => {
  const pages = opened.splice(0);
  for (const { context } of pages) await context.close();
  expect(pages.flatMap(({ faults }) => faults)).toEqual([]);
});
afterAll(async () => (await browser)?.close());

/** Opens a path of the console in a new profile, signed in with `token` unless that is null. Other options are Playwright's. */
export async function openConsole(davit, path = '/', { token = davit.token, ...options } = {}) {
  browser ??= launchChromium();
  const context = await (await browser).newContext({
    ...{ baseURL: davit.url, viewport: { width: 1360, height: 860 }, reducedMotion: 'reduce' },
    ...options,
  });
  context.setDefaultTimeout(STEP_TIMEOUT);
  const faults = [];
  opened.push({ context, faults });
  await context.exposeFunction('reportFault', (fault) => faults.push(fault));
  await context.addInitScript(
    "addEventListener('securitypolicyviolation', (e) => reportFault([e.violatedDirective, e.blockedURI, e.sourceFile].join(' ')))",
  );
  const page = await context.newPage();
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('dialog', (dialog) => faults.push(`a dialog said ${dialog.message()}`) && dialog.dismiss());
  await page.goto(token ? `${path}#token=${token}` : path);
  return page;
}

/** Checks what the page now shows against axe's rules, and that it is no wider than its window. */
export async function expectAccessible(page) {
  await page.evaluate(AXE);
  const violations = await page.evaluate(`(async () => {
    const fading = document.getAnimations().filter(({ effect }) => effect.getTiming().iterations !== Infinity);
    await Promise.allSettled(fading.map(({ finished }) => finished));
    return (await axe.run({ preload: false, resultTypes: ['violations'] })).violations;
  })()`);
  expect(
    violations.flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`)),
  ).toEqual([]);
  expect(await page.evaluate('document.documentElement.scrollWidth - innerWidth')).toBeLessThanOrEqual(0);
}
