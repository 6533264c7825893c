import { basename } from 'node:path';
import semver from 'semver';
import { Resolver } from '../atlante/sources/resolver.ts';
import type { Fields } from '../common/json.ts';
import { fields, list, string, strings } from '../common/json.ts';
import { isWithin, normalizePath } from '../common/safe-path.ts';
import { decodeText } from '../common/text.ts';
import { splitFrontMatter } from '../document/front-matter.ts';
import { findNode, findText } from '../document/json-node.ts';
import { previewHarness } from '../harness/load.ts';
import { joinPath, MANIFEST, PLUGIN_MANIFESTS } from '../harness/plugins/find.ts';
import { isManual } from '../hosts/agent-files.ts';
import { PLUGIN_HOST } from '../hosts/registry.ts';
import { inspectProject } from '../project/load.ts';
import { readSuites } from '../project/scenarios.ts';
import { readSharedChecks } from '../project/shared-checks.ts';
import type { FileContent } from '../schema/files.ts';
import type { Fetched } from './fetch/context.ts';
import type { Manifest } from './manifest.ts';
import { parseManifest } from './manifest.ts';
import type { PackContent, PackPrompt } from './pack-content.ts';
import { listInlineCommands, readLeniently } from './programs.ts';

/** Where a harness has each kind of prompt, and its name. */
const PROMPT_PATHS: [PackPrompt['kind'], RegExp][] = [
  ['skill', /([^/]+)\/SKILL\.md$/],
  ['agent', /^\.claude\/(?:plugins\/[^/]+\/)?agents\/(?:.*\/)?([^/]+)\.md$/],
  ['command', /^\.claude\/(?:plugins\/[^/]+\/)?commands\/(?:.*\/)?([^/]+)\.md$/],
  ['style', /^\.claude\/(?:plugins\/[^/]+\/)?output-styles\/(?:.*\/)?([^/]+)\.md$/],
];

const DECLARING_KEYS = [
  ['agent', 'agents'],
  ['command', 'commands'],
  ['style', 'outputStyles'],
] as const;

/** Its manifest, from those that it has. With none, it goes by its folder or repository, and its tag or commit. */
export function describePlugin({ files, source, placeName, placeVersion, offer, plugins }: Fetched): Manifest {
  const read = (path: string): Fields => fields(readLeniently(files.find((file) => file.path === path)));
  const [npm, [plugin = {}, market = {}]] = [read('package.json'), PLUGIN_MANIFESTS.map(read)];
  const own = { ...fields(market, 'metadata'), ...market, ...(!plugins && plugin) };
  const place = (placeName ?? basename(source.location ?? '')).replace(/\.(git|tgz)$/, '');
  const merged: Fields = source.kind === 'npm' ? { ...own, ...npm } : { ...npm, ...own };
  const name = (offer?.pack ?? string(merged.name) ?? place)
    .trim()
    .toLowerCase()
    .replace(/[^\w@/.-]+/g, '-');
  // A host takes any text for a version.
  const version = [merged.version, placeVersion]
    .map((text) => semver.coerce(String(text), { includePrerelease: true }))
    .find(Boolean);
  return parseManifest(Buffer.from(JSON.stringify({ ...merged, name, version: version?.version ?? '0.0.0' })));
}

/** Each is a name, or an object with one. Undefined if there are none. */
export function listNeededPlugins(files: FileContent[]): string[] | undefined {
  const { dependencies } = fields(readLeniently(files.find(({ path }) => path === MANIFEST)));
  const names = list(dependencies).flatMap((one) => string(one) ?? string(fields(one).name) ?? []);
  return names.length > 0 ? names : undefined;
}

/** Reads a plugin or a repository of skills, whose suite is declared in its own `trialbook.jsonc`. */
export async function readPluginPack(root: string, name: string): Promise<PackContent> {
  const { project, diagnostics } = inspectProject(new Resolver(root, { sealed: true }));
  const { settings } = project;
  const glob = findNode(settings, ['eval', 'scenarios']);
  const shared = readSharedChecks(project, diagnostics);
  const scenarios = glob ? await readSuites([{ root, glob, pack: name, shared }], diagnostics) : [];
  const { harness, warnings } = previewHarness(project, PLUGIN_HOST);
  const declared = listDeclared(harness.files);
  const prompts = harness.files.flatMap((file) => readPrompt(file, declared));
  const report = findText(settings, ['eval', 'report']);
  return {
    eval: glob && { scenarios: String(glob.value), report: report && normalizePath(report) },
    // Two plugins of a marketplace may share a skill.
    prompts: [...new Map(prompts.map((one) => [one.path ?? one, one])).values()],
    sourceFingerprint: harness.sourceFingerprint ?? '',
    listHarness: (host) => previewHarness(project, host).harness.files,
    scenarios,
    diagnostics: [...diagnostics, ...warnings].filter(({ severity }) => severity === 'error'),
  };
}

/** A place that a plugin's manifest names for prompts of one kind, in place of the usual folder. */
interface Declared {
  kind: PackPrompt['kind'];
  plugin: string;
  place: string;
}

function listDeclared(harness: FileContent[]): Declared[] {
  return harness
    .filter(({ path }) => path.endsWith(`/${MANIFEST}`))
    .flatMap((file) => {
      const [manifest, plugin] = [fields(readLeniently(file)), joinPath(file.path, '../..')];
      return DECLARING_KEYS.flatMap(([kind, key]) =>
        strings([manifest[key]].flat()).map((place) => ({ kind, plugin, place: joinPath(plugin, place) })),
      );
    });
}

function readPrompt(file: FileContent, declared: Declared[]): PackPrompt[] {
  const { path, source = path, content } = file;
  if (path.endsWith(`/${MANIFEST}`))
    return listInlineCommands(fields(readLeniently(file))).map((command) => ({ kind: 'command', ...command }));
  for (const [kind, pattern] of PROMPT_PATHS) {
    const places = declared.filter((one) => one.kind === kind && isWithin(one.plugin, path));
    const isDeclared = path.endsWith('.md') && places.some(({ place }) => isWithin(place, path));
    const name = places.length === 0 ? pattern.exec(path)?.[1] : isDeclared && basename(path, '.md');
    if (!name) continue;
    const text = decodeText(content);
    const data = splitFrontMatter(text).fields;
    const id = (kind === 'agent' && string(data?.name)) || name;
    return [
      { kind, id, path: source, description: string(data?.description), text, manual: isManual(data) || undefined },
    ];
  }
  return [];
}
