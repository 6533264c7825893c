import type { Place } from '../../common/diagnostic.ts';
import { itemsOf, type JsonNode } from '../../document/json-node.ts';

export const BROKEN_PLUGIN = 'plugin-broken';

export interface ManifestFault {
  message: string;
  at?: Place;
  next: string;
}

const PATH_KEYS = ['commands', 'agents', 'skills', 'hooks', 'outputStyles', 'lspServers'];

/** What would make Claude Code refuse the whole plugin. It overlooks a wrong type in any other key. */
export function findManifestFault(members: Map<string, JsonNode>): ManifestFault | undefined {
  const version = members.get('version');
  if (version && typeof version.value !== 'string')
    return { message: '"version" is not a string', at: version.at, next: 'Put it in quotation marks.' };
  for (const key of PATH_KEYS) {
    for (const { value, at } of itemsOf(members.get(key))) {
      if (typeof value !== 'string') continue;
      if (!/^\.(\/|$)/.test(value))
        return { message: `"${key}" has a path that does not start with ./`, at, next: `Write "./${value}".` };
      if (key === 'agents' && !value.endsWith('.md'))
        return {
          message: '"agents" must list .md files',
          at,
          next: 'Name each file, or remove the key if they are all in agents/.',
        };
    }
  }
  return undefined;
}
