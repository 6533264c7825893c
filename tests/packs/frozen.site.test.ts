import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { REPOSITORY } from '../support/project.ts';
import { buildSite, createReader } from './support.ts';

test('a snapshot of format 1 is still shown with its audit, and can be audited again', async () => {
  const reader = createReader([]);
  cpSync(join(REPOSITORY, 'tests/frozen/packs-1'), join(reader.root, 'content/packs'), { recursive: true });
  const { out, stderr } = await buildSite(reader, '/');
  const page = (route) => readFileSync(join(out, 'packs/@frozen/greeter', route, 'index.html'), 'utf8');
  expect(stderr).not.toContain('left out');
  expect(page('')).toContain('2 of 2 trials were replayed');
  expect(page('')).toContain('Greet whoever is named.');
  expect(page('v/1.0.0/report/greet/1')).toContain('Goodbye');

  const { exitCode, json } = await reader.json(['packs', 'audit', '@frozen/greeter']);
  expect({ exitCode, ...json }).toMatchObject({ exitCode: 0, replayed: 2 });
});
