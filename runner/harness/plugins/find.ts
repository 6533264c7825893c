import { join, posix } from 'node:path';
import { collectErrors } from '../../common/collect-errors.ts';
import { type Diagnostic, warning } from '../../common/diagnostic.ts';
import { isWithin } from '../../common/safe-path.ts';
import { decodeText } from '../../common/text.ts';
import { inspect, listPrefixes } from '../../disk/disk.ts';
import { parseDocument } from '../../document/document.ts';
import { splitFrontMatter } from '../../document/front-matter.ts';
import type { JsonNode } from '../../document/json-node.ts';
import { findNode, findText, itemsOf, membersOf, toPlain } from '../../document/json-node.ts';
import { decodeTyped } from '../../document/read-file.ts';
import type { Collector } from '../collector.ts';
import { isForeign } from '../paths.ts';
import { findManifestFault, type ManifestFault } from './manifest.ts';

export const MANIFEST = '.claude-plugin/plugin.json';
export const MARKETPLACE = '.claude-plugin/marketplace.json';
export const PLUGIN_MANIFESTS = [MANIFEST, MARKETPLACE];

const PROGRAM_MARKS = [
  'src',
  'lib',
  'app',
  'package.json',
  'pyproject.toml',
  'go.mod',
  'Cargo.toml',
  'pom.xml',
  'Gemfile',
];

/** A plugin, or one skill that belongs to none. */
export interface Plugin {
  name: string;
  /** From the project's root, which is ''. */
  folder: string;
  /** Absent for a lone skill. */
  manifest?: Record<string, unknown>;
  /** The folders of its skills. */
  skills: string[];
  /** A marketplace makes it of some skills of a folder, which other plugins may share. */
  isSlice?: boolean;
  /** Why the host of plugins would not load it. */
  fault?: ManifestFault;
}

/** What a folder holds: a marketplace's plugins, a plugin, a skill, or else the plugins and skills right below it. */
export function findPlugins(collector: Collector, folder: string): Plugin[] {
  const has = (path: string): boolean => inspect(join(collector.root, folder, path)) !== undefined;
  const offered = has(MARKETPLACE) ? readMarketplace(collector, folder) : [];
  if (offered.length > 0) {
    // A marketplace may offer only a few of the skills that its repository publishes.
    const names = new Set(offered.flatMap(({ skills }) => skills.map((skill) => posix.basename(skill))));
    const isOffered = (path: string): boolean =>
      names.has(posix.basename(path)) ||
      offered.some((plugin) => plugin.folder === folder || isWithin(plugin.folder, path));
    const others = keepOutermost(listSkillFolders(collector, joinPath(folder, 'skills'))).filter(
      (path) => !isOffered(path),
    );
    return [...offered, ...others.map((path) => readSkill(collector, path))];
  }
  if (has(MANIFEST)) return [readPlugin(collector, folder)];
  if (has('SKILL.md')) return [readSkill(collector, folder)];
  const below = (pattern: string, end: string): string[] =>
    collector
      .find(
        joinPath(folder, pattern, end),
        (path) => !path.endsWith('.claude-plugin') && isForeign(posix.relative(`/${folder}`, `/${path}`)),
      )
      .map(({ path }) => path.slice(0, -end.length - 1));
  const plugins = ['*', 'plugins/*'].flatMap((pattern) => below(pattern, MANIFEST));
  const skills = keepOutermost([...listSkillFolders(collector, joinPath(folder, 'skills')), ...below('*', 'SKILL.md')]);
  return [
    ...plugins.map((path) => readPlugin(collector, path)),
    ...skills
      .filter((path) => !plugins.some((plugin) => isWithin(plugin, path)))
      .map((path) => readSkill(collector, path)),
  ];
}

/** Whether the project is a plugin or a set of skills, and no program that has some. Its users do not get its own instructions. */
export function isPublished(collector: Collector): boolean {
  const has = (path: string): boolean => inspect(join(collector.root, path)) !== undefined;
  if (PLUGIN_MANIFESTS.some(has) || has('SKILL.md')) return true;
  return !PROGRAM_MARKS.some(has) && findPlugins(collector, '').length > 0;
}

export function joinPath(...parts: string[]): string {
  return posix.join('/', ...parts).replace(/^\/|\/$/g, '');
}

function readMarketplace(collector: Collector, folder: string): Plugin[] {
  const document = readJson(collector, joinPath(folder, MARKETPLACE));
  const ownName = findText(readJson(collector, joinPath(folder, MANIFEST), []), ['name']);
  return itemsOf(findNode(document, ['plugins'])).flatMap((entry) => {
    const [name, source] = [findText(entry, ['name']), findText(entry, ['source'])];
    const base = source?.startsWith('.') ? '' : (findText(document, ['metadata', 'pluginRoot']) ?? '');
    const place = joinPath(folder, base, source ?? '');
    if (source !== undefined && inspect(join(collector.root, place))) return readPlugin(collector, place, entry);
    // A marketplace may offer its own repository by its address.
    if (name && name === ownName) return readPlugin(collector, folder, entry);
    const message = `The plugin "${name}" is not in this project, so trials do not get it.`;
    const next = 'Put a copy of it in the project, and name its folder in harness.plugins.';
    collector.diagnostics.push(warning('plugin-not-loaded', message, { at: entry.at, next }));
    return [];
  });
}

/** `entry` is a marketplace's, which adds to the manifest or stands for it. */
function readPlugin(collector: Collector, folder: string, entry?: JsonNode): Plugin {
  const offered = [...membersOf(entry)].filter(([key]) => !['source', 'strict', 'category', 'tags'].includes(key));
  const faults: Diagnostic[] = [];
  const own = readJson(collector, joinPath(folder, MANIFEST), faults);
  const members = new Map([...offered, ...membersOf(own)]);
  const title = findText(entry, ['name']) ?? findText(members.get('name'), []) ?? posix.basename(folder);
  const name = title.trim().replace(/[^\w-]+/g, '-') || 'plugin';
  const listed = itemsOf(members.get('skills')).map(({ value }) => joinPath(folder, String(value)));
  // One folder can be several plugins, each with the skills that its entry lists.
  const listsSkills = findNode(entry, ['skills']) !== undefined;
  const isSlice = listsSkills && !listed.includes(folder);
  const places = listsSkills ? listed : [joinPath(folder, 'skills'), ...listed];
  const found = keepOutermost(places.flatMap((place) => listSkillFolders(collector, place)));
  const skills = found.length === 0 && inspect(join(collector.root, folder, 'SKILL.md')) ? [folder] : found;
  const manifest = { ...Object.fromEntries([...members].map(([key, node]) => [key, toPlain(node)])), name };
  const [unread] = faults;
  const fault = unread ? { next: 'Correct it.', ...unread } : findManifestFault(membersOf(own));
  return { name, folder, manifest, skills, isSlice, fault };
}

function readSkill(collector: Collector, folder: string): Plugin {
  return { name: nameSkill(collector, folder), folder, skills: [folder] };
}

/** The project's own folder may have any name, so a skill there goes by its front matter. */
export function nameSkill(collector: Collector, folder: string): string {
  if (folder !== '') return posix.basename(folder);
  const { fields } = splitFrontMatter(decodeText(collector.read('SKILL.md') ?? Buffer.alloc(0)));
  return String(fields?.name ?? 'skill').replace(/[^\w-]+/g, '-');
}

function listSkillFolders(collector: Collector, place: string): string[] {
  const skip = (path: string): boolean => /^(\.|evals$)|-workspace$/.test(posix.basename(path));
  return ['SKILL.md', '*/SKILL.md', '*/*/SKILL.md']
    .flatMap((pattern) => collector.find(joinPath(place, pattern), skip))
    .map(({ path }) => joinPath(posix.dirname(path)));
}

/** A SKILL.md inside a skill is one of its files. */
function keepOutermost(folders: string[]): string[] {
  const all = new Set(folders);
  return [...all].filter(
    (folder) =>
      !listPrefixes(folder)
        .slice(0, -1)
        .some((above) => all.has(above)),
  );
}

function readJson(collector: Collector, path: string, faults = collector.diagnostics): JsonNode | undefined {
  const [content, file] = [collector.read(path), join(collector.root, path)];
  return content && collectErrors(faults, () => parseDocument(file, decodeTyped(content, file)));
}
