import { join, posix } from 'node:path';
import { error, suggestNear, warning } from '../../common/diagnostic.ts';
import { isWithin } from '../../common/safe-path.ts';
import { inspect, listAlternatives } from '../../disk/disk.ts';
import { findNode, itemsOf } from '../../document/json-node.ts';
import { followPath } from '../../git/ignored.ts';
import { findHostFiles } from '../../hosts/registry.ts';
import type { Project } from '../../project/types.ts';
import type { FileContent } from '../../schema/files.ts';
import type { Collector } from '../collector.ts';
import { readFiles, readRootFiles } from './files.ts';
import type { Plugin } from './find.ts';
import { findPlugins, joinPath, MANIFEST, nameSkill } from './find.ts';
import { BROKEN_PLUGIN } from './manifest.ts';

/** What a plugin starts unasked, as files and as keys of its manifest. */
export const PROGRAM_FILES = ['hooks/hooks.json', '.mcp.json', '.lsp.json', 'monitors/monitors.json'];
export const PROGRAM_KEYS = ['hooks', 'mcpServers', 'lspServers', 'monitors'];

/** Adds the plugins and skills of `harness.plugins`, or with `search` the project's own, where this host will find them. */
export function addPlugins(
  collector: Collector,
  project: Project,
  host: string,
  { search = false, lenient = false },
): void {
  const listed = findNode(project.settings, ['harness', 'plugins']);
  const plugins = itemsOf(listed).flatMap(({ value, at }) => {
    const folder = joinPath(String(value).replaceAll('\\', '/'));
    const found = findPlugins(collector, folder);
    if (found.length > 0 || lenient) return found;
    const next =
      suggestNear(folder, listAlternatives(collector.root, folder)) ??
      `Name a folder that has ${MANIFEST} or SKILL.md.`;
    collector.diagnostics.push(
      error('harness-file-not-found', `"${value}" contains no plugin or skill.`, { at, next }),
    );
    return [];
  });
  const {
    plugins: home,
    skills: [skillHome = '.agents/skills'],
  } = findHostFiles(host);
  const place = (folder: string, files: FileContent[]): void => {
    for (const file of files)
      collector.files.set(`${folder}/${file.path}`, { ...file, path: `${folder}/${file.path}` });
  };
  // The project may link its skills into a folder that the host reads.
  const skills = new Map(
    [...collector.files.keys()].flatMap((path) =>
      path.endsWith('/SKILL.md') ? [[posix.basename(posix.dirname(path)), '']] : [],
    ),
  );
  const all = listed ? plugins : search ? findPlugins(collector, '') : [];
  for (const found of all) {
    if (found.folder !== '' && collector.isExcluded(found.folder)) continue;
    const isShipped = (skill: string): boolean => !collector.isUnshipped(joinPath(skill, 'SKILL.md'), found.folder);
    const plugin = { ...found, skills: found.skills.filter(isShipped) };
    if (home && plugin.fault) {
      const { message, at, next } = plugin.fault;
      const report = all.length > 1 ? warning : error;
      collector.diagnostics.push(
        report(BROKEN_PLUGIN, `The plugin "${plugin.name}" cannot be loaded: ${message}`, { at, next }),
      );
      for (const skill of plugin.skills) collector.excluded.add(joinPath(skill, 'SKILL.md'));
      continue;
    }
    if (home && plugin.manifest) {
      place(`${home}/${plugin.name}`, readPlugin(collector, plugin, listed !== undefined));
      continue;
    }
    if (plugin.manifest) collector.leftOut.push(`the plugin ${plugin.name}: ${host} gets only its skills`);
    for (const folder of plugin.skills) {
      const name = nameSkill(collector, folder);
      const rival = skills.get(name);
      if (rival === undefined)
        place(
          `${skillHome}/${name}`,
          folder ? readFiles(collector, folder, () => false) : readRootFiles(collector, () => false),
        );
      else if (rival && rival !== folder) {
        const details = {
          at: { file: join(collector.root, folder) },
          next: 'Rename one, or name one in harness.exclude.',
        };
        collector.diagnostics.push(
          warning('skill-not-loaded', `The skill ${folder} is not loaded: ${rival} has the same name.`, details),
        );
      }
      collector.excluded.add(joinPath(folder, 'SKILL.md'));
      skills.set(name, rival ?? folder);
    }
  }
}

/** Its files, with a manifest that names its skills. Without `runs`, it has no hooks and no servers. */
function readPlugin(
  collector: Collector,
  { name, folder, manifest = {}, skills, isSlice }: Plugin,
  runs: boolean,
): FileContent[] {
  const programs = PROGRAM_FILES.map((path) => joinPath(folder, path));
  const cases = (manifest.experimental as { evals?: unknown } | undefined)?.evals;
  const isOut = (path: string): boolean =>
    (!runs && programs.includes(path)) ||
    path === joinPath(folder, '.claude-plugin') ||
    (typeof cases === 'string' && isWithin(joinPath(folder, cases), path)) ||
    (collector.isSkill(path) && !skills.some((skill) => isWithin(skill, path)));
  const hasPrograms =
    PROGRAM_KEYS.some((key) => key in manifest) ||
    programs.some((path) => inspect(join(collector.root, path)) && !collector.isUnshipped(path, folder));
  if (hasPrograms && !runs) {
    const next = `They would run with your permissions. To allow that, add to trialbook.jsonc: "harness": { "plugins": ["${folder || '.'}"] }`;
    const message = `The hooks and MCP servers of the plugin "${name}" are left out.`;
    collector.diagnostics.push(
      warning('plugin-programs-left-out', message, { at: { file: join(collector.root, folder) }, next }),
    );
  }
  const paths = skills
    .map((skill) => `./${posix.relative(`/${folder}`, `/${skill}`)}`)
    .filter((path) => !/^\.\/(skills\/[^/]+)?$/.test(path));
  const kept = Object.entries(manifest).filter(([key]) => key !== 'skills' && (runs || !PROGRAM_KEYS.includes(key)));
  const text = JSON.stringify({ ...Object.fromEntries(kept), ...(paths.length > 0 && { skills: paths }) }, null, 2);
  const files = folder
    ? readFiles(collector, folder, isOut)
    : readRootFiles(collector, isOut, { manifest: text, runs: runs && hasPrograms, isSlice });
  for (const skill of skills) collector.excluded.add(joinPath(skill, 'SKILL.md'));
  const source = joinPath(folder, MANIFEST);
  const content = Buffer.from(`${text}\n`);
  const isPrivate = collector.ignored.has(followPath(collector.root, source));
  return [...files, { path: MANIFEST, content, executable: false, source, ...(isPrivate && { private: true }) }];
}

/** A path of the harness as a user would type it: where the project has the file or folder. */
export function findHarnessPath(files: readonly FileContent[], typed: string): string {
  if (files.some(({ path }) => isWithin(typed, path))) return typed;
  const file = files.find(({ source }) => source !== undefined && isWithin(typed, source));
  return file?.source ? file.path.slice(0, file.path.length - (file.source.length - typed.length)) : typed;
}
