// What would run on the machine of someone who uses a pack.

import { posix } from 'node:path';
import { collectErrors } from '../common/collect-errors.ts';
import { type Fields, fields, list, string, strings } from '../common/json.ts';
import { clip, decodeText } from '../common/text.ts';
import { formatCommand } from '../common/units.ts';
import { parseDocument } from '../document/document.ts';
import { splitFrontMatter } from '../document/front-matter.ts';
import { toPlain } from '../document/json-node.ts';
import { isProgramPath } from '../harness/paths.ts';
import { PROGRAM_FILES, PROGRAM_KEYS } from '../harness/plugins/add.ts';
import { joinPath } from '../harness/plugins/find.ts';
import type { FileContent } from '../schema/files.ts';
import { isManifest } from '../schema/packs/manifest.ts';
import type { PackCommand } from '../schema/packs/snapshot.ts';

const SHELL_LINE = /(?<=(?:^|\s)!`)[^`]+(?=`)|(?<=```!\s*\n).*?(?=\n\s*```|$)/gs;
const PROMPT = /(^|\/)(SKILL|(agents|commands)\/.*(?<!README))\.md$/i;
const SETTINGS = ['settings.json', '.claude/settings.json'];
const ROLES: [RegExp, string][] = [
  [/mcp/i, 'MCP server'],
  [/lsp/i, 'language server'],
  [/monitor/i, 'monitor'],
  [/hook/i, 'hook'],
];

/** As the harness reads it, which is where a fault in it is told. */
export function readLeniently(file: FileContent | undefined): unknown {
  const document =
    file && collectErrors([], () => parseDocument(file.path, decodeText(file.content), { repeats: true }));
  return document && toPlain(document);
}

/**
 * The files that a host would start, or that tell it what to start, and the commands that can be read in them.
 * `prompts` has the paths of those that lie where only a manifest tells.
 */
export function listPrograms(files: FileContent[], prompts: string[]): { programs: string[]; commands: PackCommand[] } {
  const manifests = files.filter(({ path }) => isManifest(path));
  // A manifest may keep its hooks and servers in files of any name.
  const named = new Map(
    manifests.flatMap((file) =>
      listEntries(file).flatMap((entry) =>
        PROGRAM_KEYS.flatMap((key) =>
          strings([entry[key]].flat()).map((path) => [joinPath(file.path, '../..', path), key] as const),
        ),
      ),
    ),
  );
  const programs: string[] = [];
  const commands = files.flatMap((file) => {
    const { path, content } = file;
    // Nobody who installs a plugin gets the settings with which its authors work on it.
    if (manifests.length > 0 && path.startsWith('.claude/') && !named.has(path) && !prompts.includes(path)) return [];
    const page = PROMPT.test(path) || prompts.includes(path) ? splitFrontMatter(decodeText(content)) : undefined;
    const entries = page ? [page.fields ?? {}] : manifests.includes(file) ? listEntries(file) : [];
    const bodies = page ? [page.body] : entries.flatMap(listInlineCommands).map(({ text }) => text);
    const lines = bodies.flatMap((body) => body.match(SHELL_LINE) ?? []);
    const declared = entries.flatMap((entry) => Object.entries(entry).filter(([key]) => PROGRAM_KEYS.includes(key)));
    // Only of these is it known which keys start a program. A plugin's own settings may name a status line or a helper.
    const isKnown =
      named.has(path) || SETTINGS.includes(path) || PROGRAM_FILES.some((name) => `/${path}`.endsWith(`/${name}`));
    const isSettings = isKnown || isProgramPath(path);
    const settings = isSettings && path.endsWith('.json') ? readLeniently(file) : undefined;
    const found = [
      ...declared.flatMap(([key, value]) => findCommands(value, key)),
      ...findCommands(settings, named.get(path) ?? posix.basename(path)),
      ...lines.map((command) => ({ role: 'shell line', command })),
    ];
    if (found.length > 0 || (isSettings && !(isKnown && settings))) programs.push(path);
    const distinct = new Map(found.map((one) => [`${one.role} ${one.command}`, one]));
    return [...distinct.values()].map(({ role, command }) => ({ role, command: clip(command, 2000), path }));
  });
  return { programs, commands };
}

/** The slash commands that a manifest holds in place of files. */
export function listInlineCommands(manifest: Fields): { id: string; description?: string; text: string }[] {
  return Object.entries(fields(manifest, 'commands')).flatMap(([id, command]) => {
    const { content, description } = fields(command);
    return typeof content === 'string' ? { id, description: string(description), text: content } : [];
  });
}

/** A marketplace can declare programs for each of its plugins. */
function listEntries(file: FileContent): Fields[] {
  const manifest = fields(readLeniently(file));
  return [manifest, ...list(manifest.plugins).map((plugin) => fields(plugin))];
}

/** `place` is the keys that lead to the value, which say what kind of program it is. */
function findCommands(value: unknown, place: string, depth = 0): Omit<PackCommand, 'path'>[] {
  if (typeof value !== 'object' || value === null || depth > 8) return [];
  const { command, args, url } = fields(value);
  const role = ROLES.find(([pattern]) => pattern.test(place.split(' ', 2).join()))?.[1] ?? 'command';
  const helpers = Object.entries(value).flatMap(([key, helper]) =>
    key.endsWith('Helper') && string(helper) ? { role: key, command: String(helper) } : [],
  );
  if (string(command)) return [{ role, command: `${command} ${formatCommand(strings(args))}`.trim() }, ...helpers];
  if (string(url)) return [{ role: `remote ${role}`, command: String(url) }, ...helpers];
  return [
    ...helpers,
    ...Object.entries(value).flatMap(([key, inner]) => findCommands(inner, `${place} ${key}`, depth + 1)),
  ];
}
