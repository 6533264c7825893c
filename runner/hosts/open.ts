import { error, InputError, suggest } from '../schema/diagnostic.ts';
import type { Host, HostRequest } from './host.ts';

/** Checks the host's version, sign-in and model, and refuses with the remedy if no trial could run. */
export async function openHost(request: HostRequest): Promise<Host> {
  if (request.command) return (await import('./command.ts')).openCommandHost(request, request.command);
  const next = suggest(request.name, ['opencode', 'claude-code']);
  throw new InputError(error('unknown-host', `There is no host named "${request.name}".`, { next }));
}
