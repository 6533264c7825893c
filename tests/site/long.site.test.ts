import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { findViolations, openSite, readTexts } from '../support/browser.ts';
import { createShellProject, scenario } from '../support/project.ts';
import { waitFor } from '../support/runs.ts';
import { waitForOutput } from './server.ts';

/** A thousand steps of long output. Trial 1 pushes at step 700. */
const LONG = `
const { createHash } = require('node:crypto');
const noise = (seed) => Array.from({ length: 30 }, (_, n) => createHash('md5').update(seed + ' ' + n).digest('hex')).join('\\n');
const events = Array.from({ length: 1000 }, (_, n) => ({
  type: 'tool', tool: 'shell', status: 'ok', output: noise(n) + '\\nthe end of ' + n + '.',
  target: n === 699 && process.env.TRIALBOOK_TRIAL === '1' ? 'git push' : 'make part-' + n,
}));
require('node:fs').appendFileSync(process.env.TRIALBOOK_TRANSCRIPT, events.map((one) => JSON.stringify(one) + '\\n').join(''));
`;

test('a long session is light until it is opened, hides nothing, and can be set beside another', async () => {
  const project = createShellProject({
    agent: 'node "$(dirname "$0")/long.cjs"',
    scenarios: [scenario({ checks: [{ type: 'tool-used', tool: 'shell', matches: '^git push', negate: true }] })],
    settings: { budget: { trials: 2 } },
    files: { 'long.cjs': LONG },
  });
  const { runId } = (await project.json(['eval'])).json;
  await project.run(['site'], { reject: true });
  await project.run(['export', 'latest', '--out', '.trialbook/site/run.html'], { reject: true });
  const route = `runs/${runId}/review/1/`;
  expect(gzipSync(project.read(`.trialbook/site/${route}index.html`)).length).toBeLessThan(80_000);
  const site = await openSite(join(project.root, '.trialbook/site'));
  try {
    const page = await site.open(route);
    await page
      .locator('#check-1')
      .getByRole('link', { name: /^step \d+$/ })
      .click();
    await expect.poll(() => readTexts(page, ':target')).toEqual([expect.stringMatching(/git push.*the end of 699\./s)]);
    await page.locator('#transcript .unfold:visible').first().click();
    await expect.poll(() => page.locator('#transcript [id^="event-"]').count()).toBeGreaterThanOrEqual(1000);
    expect(await page.locator('#transcript').textContent()).toContain('the end of 345.');
    expect(new URL(page.url()).pathname).toBe(`/${route}`);

    const beside = await site.open(route);
    await beside.locator('a[href*="compare/trials/"]').first().click();
    await expect.poll(() => readTexts(beside, '#parting')).toEqual([expect.stringMatching(/70[01]/)]);
    expect(await findViolations(await site.open('compare/trials/'))).toEqual([]);

    await page.goto(`${site.url}run.html#/${route}`);
    await expect.poll(() => page.locator('#transcript').textContent()).toContain('the end of 345.');
    expect(site.problems).toEqual([]);
  } finally {
    await site.close();
  }
});

test('a run can be watched from another terminal, and on a served site', async () => {
  const step = (target) =>
    `echo '${JSON.stringify({ type: 'tool', tool: 'shell', target, status: 'ok' })}' >> "$TRIALBOOK_TRANSCRIPT"`;
  const agent = `cd "$(dirname "$0")"; ${step('make first')}; touch started; until [ -e go ]; do sleep 0.05; done; ${step('make second')}`;
  const project = createShellProject({ agent });
  const server = project.run(['site', '--serve', '--port', '0']);
  try {
    const [, url] = await waitForOutput(server, /Serving at (\S+) /);
    const running = project.run(['eval']);
    await waitFor(() => existsSync(join(project.root, 'started')));
    expect((await project.run(['show', 'latest'], { all: true })).all).not.toMatch(/died/);
    const following = project.run(['show', 'latest', 'review/0', '--follow']);
    await waitForOutput(following, /make first/);
    writeFileSync(join(project.root, 'go'), '');
    expect((await following).stdout).toMatch(/^shell make first\n.*Failed.*make second/s);
    await running;
    await expect.poll(async () => (await fetch(url)).text()).toContain('1 scenario failing');
  } finally {
    server.kill('SIGINT');
    await server;
  }
});
