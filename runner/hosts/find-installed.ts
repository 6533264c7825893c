import { join } from 'node:path';
import satisfies from 'semver/functions/satisfies.js';
import { EnvironmentError, error } from '../common/diagnostic.ts';
import { baseEnvironment } from '../process/environment.ts';
import { findExecutable } from '../process/executable.ts';
import { openTemporaryFolder } from '../process/temporary.ts';
import { askHost } from './ask.ts';
import type { HostDefinition, Installation } from './definition.ts';
import { createHome } from './environment.ts';
import { HOSTS } from './registry.ts';
import { lastWords } from './session/words.ts';

/** The built-in hosts that are on PATH in a supported version. Sign-in is not checked. */
export async function listInstalledHosts(): Promise<{ name: string; version: string }[]> {
  const scratch = openTemporaryFolder();
  const found = await Promise.allSettled(
    HOSTS.map(async (host) => ({ name: host.name, version: (await findInstallation(host, scratch.root)).version })),
  );
  scratch.close();
  return found.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
}

/** The host's program on PATH and its version, or a refusal that says how to install it. */
export async function findInstallation(
  host: HostDefinition,
  scratch: string,
  signal?: AbortSignal,
): Promise<Installation> {
  const { name, title, programs, versions, install } = host;
  const refuse = (code: string, message: string, next: string): EnvironmentError =>
    new EnvironmentError(error(code, message, { next }));
  const program = programs.map((candidate) => findExecutable(candidate)).find(Boolean);
  if (!program) {
    const message = `${title} is not installed: there is no "${programs[0]}" on PATH.`;
    throw refuse('eval-host-unavailable', message, `Install it with "${install}", or choose another with --host.`);
  }
  const own = host.prepareEnvironment?.(scratch);
  const env = { ...baseEnvironment(), ...createHome(join(scratch, name)), ...own };
  const result = await askHost([program, '--version'], { cwd: scratch, env, signal });
  signal?.throwIfAborted();
  const words = lastWords(result.startError ?? (result.stderr || result.stdout), 500) || 'it printed nothing';
  if (result.exitCode !== 0) {
    const message = `${title} does not start: "${program} --version" failed: ${words}`;
    throw refuse('eval-host-unavailable', message, `Install it again with "${install}".`);
  }
  const version = /(?<![\w.])v?(\d+\.\d+\.\d+(?:-[\w.-]+)?)/.exec(result.stdout)?.[1];
  if (!version || !satisfies(version, versions.range, { includePrerelease: true })) {
    const found = version ? `${title} ${version} is not supported` : `${title} gave no version (${words})`;
    const message = `${found}. Trialbook needs ${versions.words}.`;
    throw refuse('eval-host-unsupported-version', message, `Install a supported version with "${install}".`);
  }
  return { program, version, env: own };
}
