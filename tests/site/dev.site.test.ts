import { cpSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject, REPOSITORY } from '../support/project.ts';
import { waitForOutput } from './server.ts';
import { storeRun } from './stored-runs.ts';

test('the development server shows a new run, with its downloads, without a restart', async () => {
  const project = createProject({ 'trialbook.jsonc': { content: 'content' } });
  for (const path of ['astro.config.mjs', 'package.json', 'public', 'runner', 'scripts', 'src']) {
    cpSync(join(REPOSITORY, path), join(project.root, path), { recursive: true });
  }
  // Each package is linked alone, so that the server's caches stay in the copy.
  mkdirSync(join(project.root, 'node_modules'));
  for (const name of readdirSync(join(REPOSITORY, 'node_modules')).filter((entry) => !entry.startsWith('.'))) {
    symlinkSync(join(REPOSITORY, 'node_modules', name), join(project.root, 'node_modules', name));
  }
  await storeRun(project.root, { label: 'the first run' });

  const command = ['node_modules/astro/bin/astro.mjs', 'dev', '--host', '127.0.0.1', '--port', '0'];
  const env = { ASTRO_TELEMETRY_DISABLED: '1', ASTRO_DISABLE_UPDATE_CHECK: 'true', NO_COLOR: '1' };
  const server = project.exec(process.execPath, command, { env });
  try {
    const [url] = await waitForOutput(server, /http:\/\/127\.0\.0\.1:\d+(?=\/)/);
    const read = async (route) => (await fetch(url + route)).text();
    expect(await read('/')).toContain('the first run');

    const scenarios = { review: [{ files: { 'review.md': 'The text.' } }] };
    const { id } = await storeRun(project.root, { day: 2, label: 'the second run', scenarios });
    await expect.poll(() => read(`/runs/${id}/review/0/`), { interval: 500 }).toContain('The text.');
    expect(await read('/')).toContain('the second run');
    const [, download] = /href="(\/raw\/[^"]+)"/.exec(await read(`/runs/${id}/review/0/`));
    expect(await read(download)).toBe('The text.');
  } finally {
    server.kill();
    await server;
  }
});
