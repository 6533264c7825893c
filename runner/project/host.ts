import { type Diagnostic, error, InputError, type Place, suggest, throwIfErrors } from '../common/diagnostic.ts';
import { locate } from '../document/json-node.ts';
import { findHost, HOST_NAMES } from '../hosts/registry.ts';
import { findExecutable } from '../process/executable.ts';
import type { Project } from './types.ts';

/** The host that `--host` or the configuration names. Throws InputError when there is none, or no such host. */
export function resolveHost(project: Project, flag?: string): { name: string; command?: string[] } {
  const name = flag ?? project.eval.host ?? pickForPack(project);
  if (name === undefined) {
    const next = `Set eval.host, or pass --host, to one of: ${[...HOST_NAMES, ...project.hosts.keys()].join(', ')}.`;
    const at = locate(project.settings, ['eval']);
    throw new InputError(error('eval-not-configured', 'No host is set for this project.', { at, next }));
  }
  throwIfErrors(checkHostName(name, [...project.hosts.keys()]));
  return { name, command: project.hosts.get(name)?.command };
}

/** The name under which to ask `hosts/` about a host. A command host is no built-in one, whatever it is called. */
export function nameKind({ hosts }: Pick<Project, 'hosts'>, name: string): string {
  return hosts.has(name) ? 'the command host' : name;
}

export function checkHostName(name: string, commandHosts: string[], at?: Place): Diagnostic[] {
  const names = [...new Set([...HOST_NAMES, ...commandHosts])];
  if (names.includes(name)) return [];
  const message = `"${name}" is neither a built-in host nor a key of "hosts".`;
  return [error('unknown-host', message, { at, next: suggest(name, names) })];
}

/** A pack's suite that names no host is for any, so its author gets the first that is installed. */
function pickForPack({ pack, sources }: Project): string | undefined {
  const hosts = (pack && sources?.hosts) ?? [];
  return hosts.find((host) => findHost(host)?.programs.some((program) => findExecutable(program))) ?? hosts[0];
}
