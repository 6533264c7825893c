import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { inform } from '../runner/cli/terminal.ts';
import { PACKAGE_ROOT } from '../runner/common/version.ts';

export interface BenchOptions {
  /** An empty folder for everything that the benchmark makes. */
  folder: string;
  repeats: number;
  scale: number;
  signal: AbortSignal;
}

export interface Bench extends BenchOptions {
  /** The command line of the compiled CLI. */
  trialbook: string[];
  /** The whole environment of every measured command. */
  env: Record<string, string>;
  gnuTime: string;
  /** A full-size count at this scale. */
  size(count: number): number;
}

/** Compiles today's sources into a package of their own, so that what is measured is what is shipped. */
export async function openBench(options: BenchOptions): Promise<Bench> {
  const gnuTime = await findGnuTime();
  const [installed = '', home = '', temp = ''] = ['package', 'home', 'tmp'].map((name) => join(options.folder, name));
  for (const folder of [installed, home, temp]) mkdirSync(folder);
  inform('Compiling.');
  copyFromCheckout(['package.json', 'bin', 'public'], installed);
  symlinkSync(join(PACKAGE_ROOT, 'node_modules'), join(installed, 'node_modules'));
  for (const part of ['runner', 'renderer']) {
    const bundle = [join(PACKAGE_ROOT, `scripts/bundle-${part}.ts`), join(installed, 'lib', part)];
    await execa(process.execPath, bundle, { cancelSignal: options.signal });
  }
  return {
    ...options,
    gnuTime,
    trialbook: [process.execPath, join(installed, 'bin/trialbook.js')],
    env: { PATH: `${dirname(process.execPath)}:${process.env.PATH}`, HOME: home, TMPDIR: temp, LANG: 'C.UTF-8' },
    size: (count) => Math.max(1, Math.round(count * options.scale)),
  };
}

export function copyFromCheckout(paths: string[], to: string): void {
  for (const path of paths) cpSync(join(PACKAGE_ROOT, path), join(to, path), { recursive: true });
}

/** Texts are written as they are, other values as JSON. Returns `folder`. */
export function writeFiles(folder: string, files: Record<string, unknown>): string {
  for (const [path, value] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), typeof value === 'string' ? value : JSON.stringify(value));
  }
  return folder;
}

async function findGnuTime(): Promise<string> {
  for (const name of ['time', 'gtime']) {
    const { all } = await execa(name, ['--version'], { reject: false, all: true });
    if (all?.includes('GNU')) return name;
  }
  throw new Error('The benchmark needs GNU time: apt-get install time, or brew install gnu-time.');
}
