import { closeSync, existsSync, mkdtempSync, openSync, readSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Access, Launcher, Role } from '../machine/launcher.ts';
import { findExecutable } from '../process/executable.ts';
import type { SessionRequest } from './host.ts';

/** What must stay readable for a program to start: itself, its package, and its interpreter. */
export function listInstallation(program: string | undefined, depth = 0): string[] {
  if (!program || !existsSync(program) || !statSync(program).isFile()) return [];
  const real = realpathSync(program);
  const interpreter = depth < 3 ? readInterpreter(real) : undefined;
  // A script loads its neighbours in node_modules; a native program needs its own package at most.
  const packages = interpreter ? /^.*?\/node_modules(?=\/)/ : /^.*\/node_modules\/(@[^/]+\/)?[^/]+(?=\/)/;
  const prefix = dirname(dirname(program));
  const python = existsSync(join(prefix, 'pyvenv.cfg')) ? [prefix] : [];
  return [
    program,
    ...(packages.exec(real)?.slice(0, 1) ?? []),
    ...python,
    ...listInstallation(interpreter && findExecutable(interpreter), depth + 1),
  ];
}

/** Starts the programs of a session, which may use all of the trial's folder, and what its host and login need. */
export function createLauncher(
  { machine, sandbox, state, standIns }: SessionRequest,
  { readable = [], writable = [] }: Partial<Pick<Access, 'readable' | 'writable'>>,
  role: Role = 'session',
): Launcher {
  const parent = dirname(state);
  const temporary = machine.confines(role) ? mkdtempSync(join(parent, 't')) : undefined;
  // Named one by one, its folders cannot be swapped for links.
  const access = {
    readable: standIns ? [...readable, process.execPath] : readable,
    writable: [parent, sandbox, state, ...(standIns ? [standIns.folder] : []), ...writable],
    network: true,
    temporary,
  };
  const launcher = machine.createLauncher(role, access);
  return standIns?.putStubsFirst(launcher) ?? launcher;
}

function readInterpreter(file: string): string | undefined {
  const start = Buffer.alloc(256);
  try {
    const descriptor = openSync(file, 'r');
    readSync(descriptor, start);
    closeSync(descriptor);
  } catch {
    return undefined;
  }
  const [first, ...rest] = /^#!\s*([^\n\0]+)/.exec(start.toString())?.[1]?.trim().split(/\s+/) ?? [];
  return first && basename(first) === 'env' ? rest.find((word) => !/^-|=/.test(word)) : first;
}
