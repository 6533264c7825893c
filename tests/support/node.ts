import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { formatCommand } from '../../runner/common/units.ts';

/** Not the temporary folder, which a confined program cannot see. */
const PARENT = join(import.meta.dirname, '..', '..', 'node_modules/.cache');

/**
 * The tests start Node over 3,000 times. `path` leads to a `node` with one cache of compiled code, which each test's empty
 * HOME would lose. `flags` give the CLI an empty start-up snapshot, which conda-forge's build lacks. Other programs get
 * none, since Node then has no `console.Console`.
 */
export default async function setup(project) {
  mkdirSync(PARENT, { recursive: true });
  const folder = mkdtempSync(join(PARENT, 'node-'));
  const [program, empty, cache] = ['node', 'empty.cjs', 'cache'].map((name) => join(folder, name));
  const flags = [`--snapshot-blob=${join(folder, 'start.blob')}`];
  writeFileSync(empty, '');
  await execa(process.execPath, [...flags, '--build-snapshot', empty]);
  const script = `NODE_COMPILE_CACHE=${formatCommand([cache])} exec ${formatCommand([process.execPath])} "$@"`;
  writeFileSync(program, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  project.provide('node', { flags, path: `${folder}:${dirname(process.execPath)}` });
  return () => rmSync(folder, { recursive: true, force: true });
}
