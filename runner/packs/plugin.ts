import { basename } from 'node:path';
import { Resolver } from '../atlante/sources/resolver.ts';
import { attempt } from '../common/attempt.ts';
import type { Fields } from '../common/json.ts';
import { fields, list, parseJson, string } from '../common/json.ts';
import { normalizePath } from '../common/safe-path.ts';
import { decodeText } from '../common/text.ts';
import { parseDocument } from '../document/document.ts';
import { splitFrontMatter } from '../document/front-matter.ts';
import { findNode, findText, toPlain } from '../document/json-node.ts';
import { previewHarness } from '../harness/load.ts';
import { isProgramPath } from '../harness/paths.ts';
import { PROGRAM_FILES, PROGRAM_KEYS } from '../harness/plugins/add.ts';
import { PLUGIN_MANIFESTS } from '../harness/plugins/find.ts';
import { PLUGIN_HOST } from '../hosts/registry.ts';
import { inspectProject } from '../project/load.ts';
import { readSuites } from '../project/scenarios.ts';
import { readSharedChecks } from '../project/shared-checks.ts';
import type { FileContent } from '../schema/files.ts';
import type { Fetched } from './fetch/context.ts';
import type { Manifest } from './manifest.ts';
import { parseManifest } from './manifest.ts';
import type { PackContent, PackPrompt } from './pack-content.ts';

/** Where a harness has each kind of prompt, and its name. */
const PROMPT_PATHS: [PackPrompt['kind'], RegExp][] = [
  ['skill', /([^/]+)\/SKILL\.md$/],
  ['agent', /^\.claude\/(?:plugins\/[^/]+\/)?agents\/(?:.*\/)?([^/]+)\.md$/],
  ['command', /^\.claude\/(?:plugins\/[^/]+\/)?commands\/(?:.*\/)?([^/]+)\.md$/],
];

/** Its manifest, from those that it has. With none, it goes by its folder or repository, as version 0.0.0. */
export function describePlugin({ files, source, placeName }: Fetched): Manifest {
  const read = (path: string): Fields => {
    const text = decodeText(files.find((file) => file.path === path)?.content ?? Buffer.alloc(0));
    // As the harness reads it, which is where a fault in it is told.
    const document = attempt([], () => parseDocument(path, text, { repeats: true }));
    return fields(document && toPlain(document));
  };
  const [npm, [plugin = {}, market = {}]] = [read('package.json'), PLUGIN_MANIFESTS.map(read)];
  const own = { ...fields(market, 'metadata'), ...market, ...plugin };
  const place = (placeName ?? basename(source.location ?? '')).replace(/\.(git|tgz)$/, '');
  const merged: Fields = source.kind === 'npm' ? { ...own, ...npm } : { ...npm, ...own };
  const name = (string(merged.name) ?? place)
    .trim()
    .toLowerCase()
    .replace(/[^\w@/.-]+/g, '-');
  return parseManifest(Buffer.from(JSON.stringify({ ...merged, name, version: merged.version ?? '0.0.0' })));
}

/** The files of a pack that a host would start, or that tell it what to start. */
export function listPrograms(files: FileContent[]): string[] {
  const isProgram = ({ path, content }: FileContent): boolean =>
    isProgramPath(path) ||
    (/(?<!README)\.md$/i.test(path) && promptRunsPrograms(decodeText(content))) ||
    PROGRAM_FILES.some((name) => `/${path}`.endsWith(`/${name}`)) ||
    (PLUGIN_MANIFESTS.some((name) => `/${path}`.endsWith(`/${name}`)) &&
      declaresPrograms(fields(parseJson(decodeText(content)))));
  return files.filter(isProgram).map(({ path }) => path);
}

/** A host runs the shell lines of a skill or slash command as it loads them, and what its front matter declares. */
function promptRunsPrograms(text: string): boolean {
  const { fields: declared = {}, body } = splitFrontMatter(text);
  return declaresPrograms(declared) || /(?:^|\s)!`[^`]|```!/.test(body);
}

/** A marketplace can declare them for each of its plugins. */
function declaresPrograms(manifest: Fields): boolean {
  return [manifest, ...list(manifest.plugins).map((plugin) => fields(plugin))].some((entry) =>
    PROGRAM_KEYS.some((key) => key in entry),
  );
}

/** Reads a plugin or a repository of skills, whose suite is declared in its own `trialbook.jsonc`. */
export async function readPluginPack(root: string, name: string): Promise<PackContent> {
  const { project, diagnostics } = inspectProject(new Resolver(root, { sealed: true }));
  const { settings } = project;
  const glob = findNode(settings, ['eval', 'scenarios']);
  const shared = readSharedChecks(project, diagnostics);
  const scenarios = glob ? await readSuites([{ root, glob, pack: name, shared }], diagnostics) : [];
  const { harness, warnings } = previewHarness(project, PLUGIN_HOST);
  const report = findText(settings, ['eval', 'report']);
  return {
    eval: glob && { scenarios: String(glob.value), report: report && normalizePath(report) },
    prompts: harness.files.flatMap(readPrompt),
    sourceFingerprint: harness.sourceFingerprint ?? '',
    scenarios,
    diagnostics: [...diagnostics, ...warnings].filter(({ severity }) => severity === 'error'),
  };
}

function readPrompt({ path, content }: FileContent): PackPrompt[] {
  for (const [kind, pattern] of PROMPT_PATHS) {
    const id = pattern.exec(path)?.[1];
    if (id === undefined) continue;
    const text = decodeText(content);
    return [{ kind, id, description: string(splitFrontMatter(text).fields?.description), text }];
  }
  return [];
}
