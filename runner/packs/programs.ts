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
const SCRIPT = /\.(sh|bash|zsh|ps1|py|rb|pl|[cm]?[jt]s)$/;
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

/** The files that a host would start, or that tell it what to start, and the commands that can be read in them. */
export function listPrograms(files: FileContent[]): { programs: string[]; commands: PackCommand[] } {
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
    const page = /(?<!README)\.md$/i.test(path) ? splitFrontMatter(decodeText(content)) : undefined;
    const entries = page ? [page.fields ?? {}] : manifests.includes(file) ? listEntries(file) : [];
    const bodies = page ? [page.body] : entries.flatMap(listInlineCommands).map(({ text }) => text);
    const lines = bodies.flatMap((body) => body.match(SHELL_LINE) ?? []);
    const declared = entries.flatMap((entry) => Object.entries(entry).filter(([key]) => PROGRAM_KEYS.includes(key)));
    const isSettings =
      named.has(path) ||
      // A plugin's own settings may name a status line or a helper.
      (path === 'settings.json' && findCommands(readLeniently(file), path).length > 0) ||
      isProgramPath(path) ||
      PROGRAM_FILES.some((name) => `/${path}`.endsWith(`/${name}`));
    if (!isSettings && lines.length + declared.length === 0) return [];
    programs.push(path);
    return [
      ...declared.flatMap(([key, value]) => findCommands(value, key)),
      ...(isSettings && path.endsWith('.json')
        ? findCommands(readLeniently(file), named.get(path) ?? posix.basename(path))
        : []),
      ...lines.map((command) => ({ role: 'shell line', command })),
    ].map(({ role, command }) => ({ role, command: clip(command, 2000), path }));
  });
  return { programs, commands };
}

/** The programs that a plugin puts on the agent's PATH, and those that its skills may tell the agent to run. */
export function listScripts(files: FileContent[]): string[] {
  const skills = files.flatMap(({ path }) =>
    posix.basename(path) === 'SKILL.md' ? path.slice(0, -'SKILL.md'.length) : [],
  );
  const isInSkill = (path: string): boolean =>
    skills.some((skill) => path.startsWith(skill) && !path.startsWith(`${skill}evals/`));
  return files.flatMap(({ path, executable }) =>
    path.startsWith('bin/') || ((executable || SCRIPT.test(path)) && isInSkill(path)) ? path : [],
  );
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
