import { error, InputError, suggest } from '../common/diagnostic.ts';
import type { Host, HostRequest } from './host.ts';
import { findHost, HOST_NAMES } from './registry.ts';
import { isScripted } from './scripted/name.ts';

/** Checks the host's version, sign-in and model, and refuses with the remedy if no trial could run. */
export async function openHost(request: HostRequest): Promise<Host> {
  if (request.command) return (await import('./command.ts')).openCommandHost(request, request.command);
  const definition = findHost(request.name);
  if (!definition) {
    const next = suggest(request.name, HOST_NAMES);
    throw new InputError(error('unknown-host', `There is no host named "${request.name}".`, { next }));
  }
  const { findInstallation } = await import('./find-installed.ts');
  const installation = await findInstallation(definition, request.scratch, request.signal);
  const adapter = await definition.open(request, installation);
  const host = { ...adapter, name: definition.name, version: installation.version };
  if (!isScripted(request.model)) return host;
  const { scripted } = adapter;
  if (!scripted) {
    await adapter.close();
    const message = `The scripted model does not work with ${definition.title}.`;
    throw new InputError(error('scripted-command-host', message, { next: 'Name a real model with --model.' }));
  }
  const { openScripted } = await import('./scripted/session.ts');
  return { ...host, model: request.model, openSession: (session) => openScripted(scripted, session) };
}
