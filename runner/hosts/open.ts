import { error, InputError, suggest } from '../schema/diagnostic.ts';
import type { Adapter } from './adapter.ts';
import type { Host, HostRequest } from './host.ts';
import { isScripted } from './scripted/name.ts';

const ADAPTERS = new Map<string, (request: HostRequest) => Promise<Adapter>>([
  ['opencode', async (request) => (await import('./opencode/open.ts')).openOpenCode(request)],
  ['claude-code', async (request) => (await import('./claude/open.ts')).openClaudeCode(request)],
]);

/** Checks the host's version, sign-in and model, and refuses with the remedy if no trial could run. */
export async function openHost(request: HostRequest): Promise<Host> {
  if (request.command) return (await import('./command.ts')).openCommandHost(request, request.command);
  const open = ADAPTERS.get(request.name);
  if (!open) {
    const next = suggest(request.name, [...ADAPTERS.keys()]);
    throw new InputError(error('unknown-host', `There is no host named "${request.name}".`, { next }));
  }
  const adapter = await open(request);
  if (!isScripted(request.model)) return adapter;
  const { runScripted } = await import('./scripted/session.ts');
  return { ...adapter, model: request.model, runSession: (session) => runScripted(adapter, session) };
}
