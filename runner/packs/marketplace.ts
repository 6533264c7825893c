import { type Fields, fields, list, string, strings } from '../common/json.ts';
import { isWithin } from '../common/safe-path.ts';
import { clip, compareText } from '../common/text.ts';
import { PROGRAM_KEYS } from '../harness/plugins/add.ts';
import { joinPath, MANIFEST, MARKETPLACE } from '../harness/plugins/find.ts';
import type { FileContent } from '../schema/files.ts';
import { hideCredentials } from './failure.ts';
import type { Fetched } from './fetch/context.ts';
import { describePlugin } from './plugin.ts';
import { readLeniently } from './programs.ts';

const PROMPT_KEYS = ['skills', 'agents', 'commands'];

/** What a marketplace's entry adds to a plugin, where it says anything. */
const PARTS = [...PROMPT_KEYS, ...PROGRAM_KEYS];

/** A pack for the marketplace, and then one for each plugin in it. Any other pack comes back alone. */
export function splitMarketplace(fetched: Fetched): Fetched[] {
  const { files, source } = fetched;
  const market = fields(readLeniently(files.find(({ path }) => path === MARKETPLACE)));
  const marketplace = string(market.name);
  const entries = list(market.plugins)
    .map((entry) => fields(entry))
    .filter(({ name }) => string(name));
  if (!marketplace || entries.length === 0) return [fetched];
  const locate = (entry: Fields): string | undefined => {
    const written = string(entry.source);
    return written === undefined
      ? undefined
      : joinPath(written.startsWith('.') ? '' : (string(fields(market, 'metadata').pluginRoot) ?? ''), written);
  };
  const [only] = entries;
  if (only && entries.length === 1 && locate(only) === '')
    return [{ ...fetched, offer: { marketplace, plugin: String(only.name) } }];

  const { name: parent, version } = describePlugin({ ...fetched, plugins: [] });
  const taken = new Set<string>();
  const parts = entries.map((entry) => {
    const [plugin, folder] = [String(entry.name), locate(entry)];
    const own = folder === undefined ? [] : pickFiles(files, folder, entry);
    const pack = `@${toName(parent)}/${toName(plugin)}`;
    const listed = { name: plugin, description: clip(string(entry.description) ?? '', 300) || undefined };
    if (folder === undefined || own.length === 0)
      return { listed: { ...listed, elsewhere: describeRemote(entry.source) } };
    for (const { path } of folder ? own : []) taken.add(joinPath(folder, path));
    const part: Fetched = {
      files: addManifest(own, entry),
      notes: [],
      source,
      placeVersion: fetched.placeVersion ?? version,
      offer: { marketplace, plugin, pack, parent, folder },
    };
    return { listed: { ...listed, pack }, part };
  });
  // A suite at the root tests all of the plugins together, so its statements need their files.
  const hasSuite = files.some(({ path }) => /^trialbook\.jsonc?$/.test(path));
  // A plugin that it does not list cannot be installed from it.
  const nested = files.flatMap(({ path }) => (path.endsWith(`/${MANIFEST}`) ? joinPath(path, '../..') : []));
  const rest = files.filter(({ path }) => hasSuite || !(taken.has(path) || nested.some((one) => isWithin(one, path))));
  return [
    { ...fetched, files: rest, plugins: parts.map(({ listed }) => listed) },
    ...parts.flatMap(({ part }) => part ?? []),
  ];
}

/** Several plugins may share a folder, each with the skills that its entry lists. */
function pickFiles(files: FileContent[], folder: string, entry: Fields): FileContent[] {
  if (folder)
    return files
      .flatMap((file) => (isWithin(folder, file.path) ? { ...file, path: file.path.slice(folder.length + 1) } : []))
      .filter(({ path }) => path);
  const listed = strings([entry.skills].flat()).map((path) => joinPath(path));
  const isOthers = (path: string): boolean =>
    listed.length > 0 &&
    !/^(agents|commands|hooks|bin|scripts|\.claude-plugin)\/|^[^/]+$/.test(path) &&
    !listed.some((place) => place === '' || isWithin(place, path));
  return files.filter(({ path }) => path !== MARKETPLACE && !isOthers(path));
}

/** The entry stands for a manifest that the plugin lacks, and may add parts to one that it has. */
function addManifest(files: FileContent[], { source: _source, strict: _strict, ...entry }: Fields): FileContent[] {
  const file = files.find(({ path }) => path === MANIFEST);
  const own = file ? fields(readLeniently(file)) : readRootManifest(files);
  if (file && !PARTS.some((key) => key in entry && !(key in own))) return files;
  const manifest = {
    path: MANIFEST,
    content: Buffer.from(`${JSON.stringify({ ...entry, ...own }, null, 2)}\n`),
    executable: false,
  };
  return [...files.filter((other) => other !== file), manifest].sort((a, b) => compareText(a.path, b.path));
}

/** Copilot CLI also reads a manifest at the plugin's root, which lists prompts in another form. */
function readRootManifest(files: FileContent[]): Fields {
  const all = fields(readLeniently(files.find(({ path }) => path === 'plugin.json')));
  return Object.fromEntries(Object.entries(all).filter(([key]) => !PROMPT_KEYS.includes(key)));
}

function toName(text: string): string {
  return (
    text
      .toLowerCase()
      .replace(/[^\w.-]+/g, '-')
      .replace(/^[^a-z0-9]+/, '') || 'plugin'
  );
}

function describeRemote(source: unknown): string {
  const { repo, url, package: name } = fields(source);
  return clip(hideCredentials([repo, url, name, source].map(string).find(Boolean) ?? 'an unknown place'), 200);
}
