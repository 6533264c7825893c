import { deserialize, serialize } from 'node:v8';
import { DEFINITIONS } from '../data/collection/definitions.ts';
import entries, { type Entry } from './entries.ts';

export function restoreEntries(serialised: Uint8Array): void {
  for (const [name, stored] of deserialize(serialised) as typeof entries)
    entries.set(name, new Map([...(entries.get(name) ?? []), ...stored]));
}

/** Runs the collections' loaders, with as much of Astro's context as they use. Returns the entries, serialised. */
export async function loadCollections(stamps: Map<string, string>): Promise<Uint8Array> {
  for (const [name, { loader, schema }] of Object.entries(DEFINITIONS)) {
    const stored = entries.get(name) ?? new Map<string, Entry>();
    entries.set(name, stored);
    const store = {
      keys: () => [...stored.keys()],
      get: (id: string) => stored.get(id),
      set: (entry: Entry) => Boolean(stored.set(entry.id, entry)),
      delete: (id: string) => stored.delete(id),
    };
    await loader.load({ store, parseData: async ({ data }) => schema.parse(data), stamps });
  }
  return serialize(entries);
}
