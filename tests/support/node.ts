import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { formatCommand } from '../../runner/common/units.ts';

/** Not the temporary folder, which a confined program cannot see. */
const PARENT = join(import.meta.dirname, '..', '..', 'node_modules/.cache');

/** For a program that ends within a second: V8 caches every function's code, and is slow to optimise and to collect. */
const SHORT_LIVED = [
  '--no-lazy',
  '--invocation-count-for-maglev=5000',
  '--invocation-count-for-turbofan=30000',
  '--min-semi-space-size=16',
  '--initial-old-space-size=128',
];

/**
 * The tests start Node over 3,000 times. `flags` also give it a start-up snapshot, which conda-forge's build lacks. `path`
 * leads to a `node` with those flags and with one cache of compiled code, which each test's empty HOME would lose.
 */
export default async function setup(project) {
  // Vitest's projects share one, since code that was cached under one snapshot is refused under another.
  const folder = join(PARENT, `node-${process.pid}-${Math.round(performance.timeOrigin)}`);
  const isNew = mkdirSync(folder, { recursive: true }) !== undefined;
  const flags = [...SHORT_LIVED, `--snapshot-blob=${join(folder, 'start.blob')}`];
  if (isNew) await execa(process.execPath, [...flags, '--build-snapshot', 'node:generate_default_snapshot']);
  const script = `#!/bin/sh
export NODE_COMPILE_CACHE=${formatCommand([join(folder, 'cache')])}
# AVA hands Node's flags to its threads, which refuse these.
case $1 in */ava) ;; *) set -- ${formatCommand(flags)} "$@" ;; esac
exec ${formatCommand([process.execPath])} "$@"
`;
  writeFileSync(join(folder, 'node'), script, { mode: 0o755 });
  project.provide('node', { flags, path: `${folder}:${dirname(process.execPath)}` });
  return () => rmSync(folder, { recursive: true, force: true });
}
