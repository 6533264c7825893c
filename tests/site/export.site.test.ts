import { statSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { expect, inject, onTestFinished, test } from 'vitest';
import { findViolations, readTexts } from '../support/browser.ts';
import { createShellProject } from '../support/project.ts';

const HOSTILE = '</script><img src=x onerror=alert(1)> <a href="/runs/">';
const STEP = '{"type":"tool","tool":"shell","target":"npm test","status":"ok","output":"%s"}\\n';
const AGENT = `grep -q Report AGENTS.md && echo 'invoiceTotal ignores quantity.' > review.md
printf '%s\\n' '${HOSTILE}' >> review.md
for step in $(seq 12); do printf '${STEP}' "$(head -c 300 /dev/urandom | base64 | tr -d '\\n')"; done > "$TRIALBOOK_TRANSCRIPT"`;

test('an experiment of 30 trials is one small file that opens from disk, requests nothing, and leads to every trial', async () => {
  const project = createShellProject({ agent: AGENT });
  await project.run(['eval', '--against', 'none', '--trials', '15', '--max-sessions', '30']);
  const { exitCode, stderr } = await project.run(['export', 'latest', '--out', 'sent/result.html']);
  expect(exitCode, stderr).toBe(0);
  const file = join(project.root, 'sent/result.html');
  expect(statSync(file).size).toBeLessThan(500_000);

  const browser = await chromium.launch({ executablePath: inject('tools').chromium });
  onTestFinished(() => browser.close());
  const page = await (await browser.newContext({ offline: true })).newPage();
  const problems = [];
  page.on(
    'request',
    (request) =>
      request.url().startsWith(pathToFileURL(file).href) ||
      request.url().startsWith('data:') ||
      problems.push(request.url()),
  );
  page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
  page.on('dialog', () => problems.push('a script ran'));
  await page.goto(pathToFileURL(file).href);
  expect((await readTexts(page, 'main')).join()).toContain('Improved');
  expect(await findViolations(page)).toEqual([]);

  await page.locator('a[href^="#/runs/"]').first().click();
  await page.locator('a.cell.fail').first().click();
  await page.locator('h1', { hasText: 'review, trial 0' }).waitFor();
  expect((await readTexts(page, '#files')).join()).toContain(HOSTILE);
  expect(await page.locator('a[href]:not([href^="#/"])').count()).toBe(0);
  await page.goBack();
  await page.locator('.matrix').waitFor();
  expect(problems).toEqual([]);
});

test('show explains one trial, and names the nearest when there is no such', async () => {
  const project = createShellProject({
    agent: `${AGENT}; sed -i.old s/quantity/price/ review.md; rm review.md.old; printf '\\033[2J' >> review.md`,
  });
  await project.run(['eval']);

  const { exitCode, stdout } = await project.run(['show', 'latest', 'review/0']);
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(
    /Checks \(score 67%\)\n {2}pass .*\n {2}fail .*quantity.*Changes\n.*\+invoiceTotal ignores price.*Steps\n.*shell +npm test/s,
  );
  expect(stdout).not.toContain('\u001b');
  expect((await project.json(['show', 'latest', 'review/0'])).json).toMatchObject({ i: 0, verdict: 'fail' });
  expect(await project.run(['show', 'latest', 'reveiw'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('"review/0"'),
  });
});
