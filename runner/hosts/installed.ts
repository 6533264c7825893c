import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import satisfies from 'semver/functions/satisfies.js';
import { baseEnvironment } from '../process/environment.ts';
import { findExecutable } from '../process/executable.ts';
import { EnvironmentError, error } from '../schema/diagnostic.ts';
import { askHost } from './ask.ts';
import { createHome } from './environment.ts';
import { lastWords } from './words.ts';

export interface Installation {
  program: string;
  version: string;
}

const PRODUCTS = {
  opencode: {
    title: 'OpenCode',
    programs: ['opencode', 'opencode2'],
    range: '>=1.18.29 <3.0.0-0',
    supported: '1.18.29 or later, and 2.x',
    install: 'npm install --global opencode-ai',
  },
  'claude-code': {
    title: 'Claude Code',
    programs: ['claude'],
    range: '2.x',
    supported: '2.x',
    install: 'npm install --global @anthropic-ai/claude-code@2',
  },
};

type Name = keyof typeof PRODUCTS;

/** The built-in hosts that are on PATH in a supported version. Sign-in is not checked. */
export async function listInstalledHosts(): Promise<{ name: string; version: string }[]> {
  const scratch = mkdtempSync(join(tmpdir(), 'trialbook-hosts-'));
  const found = await Promise.allSettled(
    (Object.keys(PRODUCTS) as Name[]).map(async (name) => {
      return { name, version: (await findInstallation(name, scratch)).version };
    }),
  );
  rmSync(scratch, { recursive: true, force: true });
  return found.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
}

/** The host's program on PATH and its version, or a refusal that says how to install it. */
export async function findInstallation(name: Name, scratch: string, signal?: AbortSignal): Promise<Installation> {
  const { title, programs, range, supported, install } = PRODUCTS[name];
  const refuse = (code: string, message: string, next: string): EnvironmentError =>
    new EnvironmentError(error(code, message, { next }));
  const program = programs.map((candidate) => findExecutable(candidate)).find(Boolean);
  if (!program) {
    const message = `${title} is not installed: there is no "${programs[0]}" on PATH.`;
    throw refuse('eval-host-unavailable', message, `Install it with "${install}", or choose another with --host.`);
  }
  const env = { ...baseEnvironment(), ...createHome(join(scratch, name)) };
  const result = await askHost([program, '--version'], { cwd: scratch, env, signal });
  signal?.throwIfAborted();
  const words = lastWords(result.startError ?? (result.stderr || result.stdout), 500) || 'it printed nothing';
  if (result.exitCode !== 0) {
    const message = `${title} does not start: "${program} --version" failed: ${words}`;
    throw refuse('eval-host-unavailable', message, `Install it again with "${install}".`);
  }
  const version = /(?<![\w.])v?(\d+\.\d+\.\d+(?:-[\w.-]+)?)/.exec(result.stdout)?.[1];
  if (!version || !satisfies(version, range, { includePrerelease: true })) {
    const found = version ? `${title} ${version} is not supported` : `${title} gave no version (${words})`;
    const message = `${found}. Trialbook needs ${supported}.`;
    throw refuse('eval-host-unsupported-version', message, `Install a supported version with "${install}".`);
  }
  return { program, version };
}
