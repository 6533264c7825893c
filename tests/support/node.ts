import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { formatCommand } from '../../runner/common/units.ts';

/** Not the temporary folder, which a confined program cannot see. */
const PARENT = join(import.meta.dirname, '..', '..', 'node_modules/.cache');

/** Node would clear `console.Console` as it writes the snapshot. Loading `node:v8` here would crash threads. */
const START = `const { Console } = console;
Object.defineProperty(console, 'Console', { get: () => Console, set() {} });`;

/**
 * The tests start Node over 3,000 times. `flags` give it a start-up snapshot, which conda-forge's build lacks. `path` leads
 * to a `node` with those flags and with one cache of compiled code, which each test's empty HOME would lose.
 */
export default async function setup(project) {
  mkdirSync(PARENT, { recursive: true });
  const folder = mkdtempSync(join(PARENT, 'node-'));
  const [program, start, cache] = ['node', 'start.cjs', 'cache'].map((name) => join(folder, name));
  const flags = [`--snapshot-blob=${join(folder, 'start.blob')}`];
  writeFileSync(start, START);
  await execa(process.execPath, [...flags, '--build-snapshot', start]);
  const script = `NODE_COMPILE_CACHE=${formatCommand([cache])} exec ${formatCommand([process.execPath, ...flags])} "$@"`;
  writeFileSync(program, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  project.provide('node', { flags, path: `${folder}:${dirname(process.execPath)}` });
  return () => rmSync(folder, { recursive: true, force: true });
}
