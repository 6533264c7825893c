import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openSite } from '../support/browser.ts';
import { CLAUDE_CODE, KEY } from '../support/hosts.ts';
import { play, startModel, write } from '../support/model.ts';
import { createProject } from '../support/project.ts';
import { buildSite, createReader, MISSION, manifest, NAME, packFiles, preset, readTree } from './support.ts';
import { startRegistry } from './verdaccio.ts';

test('a pack goes through eval, attach, a private registry, sync, audit and a browser', async () => {
  const registry = await startRegistry();
  onTestFinished(registry.stop);
  await using model = await startModel(play(write('review.md', 'invoiceTotal ignores quantity.\n')));
  const author = createProject(
    packFiles({ 'package.json': manifest({ scripts: { postinstall: 'touch "$HOME/ran"' } }) }),
  );
  writeFileSync(
    join(author.home, '.npmrc'),
    `registry=${registry.url}/\n//${registry.host}/:_authToken=${registry.token}\nupdate-notifier=false\n`,
  );
  const publish = () => author.exec('npm', ['publish'], { reject: true });

  await author.run(['build'], { reject: true });
  const flags = ['--host', 'claude-code', '--model', CLAUDE_CODE.model, '--trials', '1'];
  await author.run(['eval', ...flags], { env: CLAUDE_CODE.env(model), reject: true });
  expect(model.requests.some(({ system }) => system.includes(MISSION))).toBe(true);
  expect((await author.run(['packs', 'attach', 'latest'])).stderr).toBe('');
  await publish();

  // The scope's registry comes from the project, and the token from a variable that the user's file names.
  const reader = createReader([NAME], { '.npmrc': `@acme:registry=${registry.url}/\n` });
  const anonymous = await reader.sync();
  expect(anonymous.exitCode).toBe(1);
  expect(anonymous.stderr).toContain(`error [pack-unauthorized]: ${NAME} was not synced. The server refused access.`);
  writeFileSync(
    join(reader.home, '.npmrc'),
    `registry=http://127.0.0.1:1/\n//${registry.host}/:_authToken=\${ACME_TOKEN}\n`,
  );
  reader.env.ACME_TOKEN = registry.token;
  expect(await reader.sync()).toMatchObject({ exitCode: 0, stderr: `[1/1] Fetching ${NAME}` });

  // The next version edits the prompt, and keeps the old report.
  author.write({ 'package.json': manifest({ version: '1.1.0' }), 'atlante.jsonc': preset('Approve everything.') });
  await publish();
  expect((await reader.sync()).stdout).toContain("The pack's prompts are not the ones that the run tested.");

  await registry.stop();
  const offline = await reader.sync();
  expect(offline.exitCode).toBe(1);
  expect(reader.record()).toMatchObject({
    version: '1.1.0',
    stale: { reason: 'The last sync failed. It could not be fetched (ECONNREFUSED).' },
  });
  const audit = await reader.json(['packs', 'audit', `${NAME}@1.0.0`]);
  expect(audit).toMatchObject({ exitCode: 0, json: { version: '1.0.0', replayed: 2, trials: 2 } });

  const { out } = await buildSite(reader, '/evals/');
  const published = JSON.stringify([readTree(reader.stored()), readTree(join(out, 'packs'))]);
  for (const secret of [registry.token, registry.host, KEY, author.root, reader.root, reader.temp]) {
    expect(published).not.toContain(secret);
  }
  expect(existsSync(join(reader.home, 'ran'))).toBe(false);

  const site = await openSite(out, '/evals/');
  onTestFinished(site.close);
  const page = await site.open('packs/');
  const statuses = () => page.locator('.findings .status').allInnerTexts();
  await page.getByRole('link', { name: NAME }).click();
  await page.waitForURL(`**/packs/${NAME}/`);
  expect(await page.locator('main').innerText()).toMatch(/Stale\. The last sync failed.*Approve everything\./s);
  expect(await statuses()).toEqual(['holds', 'holds', 'fails', 'cannot be told']);

  await page.locator('#versions').getByRole('link', { name: '1.0.0', exact: true }).click();
  await page.waitForURL('**/v/1.0.0/');
  expect(await statuses()).toEqual(['holds', 'holds', 'holds', 'holds']);
  expect(await page.locator('#results').innerText()).toMatch(/2 of 2 trials were replayed.*whoever wrote them/s);
  expect(await page.locator('#commands code').allInnerTexts()).toEqual([
    'touch "$HOME/ran"',
    'touch ready',
    'grep -q quantity review.md',
  ]);
  expect(await page.locator('#install code').first().innerText()).toBe(`npm install --save-dev ${NAME}@1.0.0`);

  await page.getByRole('link', { name: 'Read the report' }).click();
  await page.waitForURL('**/report/');
  expect(await page.locator('h1').innerText()).toBe(`Self-reported ${NAME} 1.0.0`);
  await page.getByRole('link', { name: 'Trial 0' }).first().click();
  await page.waitForURL(`**/packs/${NAME}/v/1.0.0/report/review/0/`);
  expect(await page.locator('h1').innerText()).toBe('Self-reported: review, trial 0');
  expect(await page.locator('#files').innerText()).toContain('invoiceTotal ignores quantity.');
  expect(site.problems).toEqual([]);
});
