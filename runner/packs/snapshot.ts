import { basename, extname, relative } from 'node:path';
import { PRESET_NAMES } from '../atlante/sources/presets.ts';
import type { Diagnostic } from '../common/diagnostic.ts';
import { clip, isBinary } from '../common/text.ts';
import { plural } from '../common/units.ts';
import { listCommands } from '../project/scenario.ts';
import type { FileContent } from '../schema/files.ts';
import { sha256 } from '../schema/fingerprint.ts';
import {
  PACK_FORMAT,
  type PackFile,
  type PackScenario,
  SHARED_FOLDER,
  SHARING_FORMAT,
  type Snapshot,
} from '../schema/packs/snapshot.ts';
import type { Report } from '../schema/report.ts';
import { formatJson } from '../store/format-json.ts';
import { REPORT_FILE } from '../store/layout.ts';
import type { ScenarioInputs } from '../trial/inputs.ts';
import { unpack } from './contents.ts';
import { listMentions } from './evidence-names.ts';
import { PackFailure } from './failure.ts';
import type { Fetched } from './fetch/context.ts';
import { listFindings } from './findings/findings.ts';
import { matchHarness } from './findings/harness.ts';
import { findKind, type Manifest, parseManifest } from './manifest.ts';
import { describePlugin, listNeededPlugins } from './plugin.ts';
import { listPrograms } from './programs.ts';
import { readPackReport } from './report.ts';
import { listScripts } from './scripts.ts';
import { readShipped } from './shipped.ts';

const MOST_NOTES = 30;

export interface Examined {
  snapshot: Snapshot;
  report?: Report;
  /** What to store beside the snapshot, by path from its folder. */
  files: Map<string, string | Buffer>;
}

/** Works out all that the site will show of a pack. `folder` is an empty one to unpack it in. */
export async function examinePack(
  fetched: Fetched,
  folder: string,
  countCases?: (folder: string) => number,
): Promise<Examined> {
  const paths = fetched.files.map(({ path }) => path);
  const hasPreset = PRESET_NAMES.some((name) => paths.includes(name));
  const kind = hasPreset ? undefined : findKind(paths);
  const manifest = kind
    ? describePlugin(fetched)
    : parseManifest(fetched.files[paths.indexOf('package.json')]?.content);
  const hasFormat = kind !== undefined || manifest.atlante.format === 1;
  if (!hasPreset && !hasFormat) {
    const next = 'A pack ships an atlante.jsonc, a .claude-plugin folder, or skills.';
    throw new PackFailure('invalid-pack', `${manifest.name} is a package, but not a pack.`, next);
  }
  unpack(fetched.files, folder);
  const shipped = await readShipped(folder, manifest.name);
  const described = fetched.files.map(describeFile);
  const { about, report, notes, faults } = readPackReport(folder, shipped.eval?.report, described);
  const files = kind ? shareFiles(described, report) : described;
  const contents = new Map(files.map(({ file }, at) => [file, fetched.files[at]?.content ?? Buffer.alloc(0)]));
  const match =
    report &&
    matchHarness(report, (file) => contents.get(file), fetched.files, shipped.listHarness?.(report.meta.host));
  const hide = (text: string): string => text.replaceAll(`${folder}/`, '').replaceAll(folder, 'the pack');
  const isSuiteBroken = !shipped.eval && shipped.diagnostics.some(({ code }) => /pack-eval|invalid-json/.test(code));
  const allNotes = new Set([
    ...(hasFormat ? [] : ['Its package.json lacks "atlante": { "format": 1 }, so it cannot be used once installed.']),
    ...[...fetched.notes, ...notes],
    ...shipped.diagnostics.map((diagnostic) => clip(hide(describeProblem(diagnostic)), 500)),
  ]);
  const promptPaths = shipped.prompts.flatMap(({ path }) => path ?? []);
  const { programs, commands } = listPrograms(fetched.files, promptPaths);
  const imported = shipped.inputs.filter(({ scenario }) => scenario.tags?.includes('imported'));
  const snapshot: Snapshot = {
    formatVersion: kind ? SHARING_FORMAT : PACK_FORMAT,
    name: manifest.name,
    version: manifest.version,
    digest: sha256(JSON.stringify(files.map((file) => [file.path, file.executable ?? false, file.sha256]))),
    syncedAt: new Date().toISOString().replace(/\.\d+/, ''),
    source: fetched.source,
    ...describeManifest(manifest, paths, ['git', 'folder'].includes(fetched.source.kind)),
    // Nobody runs npm on a plugin that does not come from it.
    ...(kind && fetched.source.kind !== 'npm' && { installScripts: [], dependencies: [] }),
    hasPreset,
    kind: kind && fetched.plugins ? 'marketplace' : kind,
    programs,
    commands,
    scripts: kind && listScripts(fetched.files, [...promptPaths, ...programs]),
    needs: listNeededPlugins(fetched.files),
    cases: kind && countCases && Math.max(0, countCases(folder) - imported.length),
    offer: fetched.offer,
    plugins: fetched.plugins,
    host: shipped.eval?.host,
    prompts: shipped.prompts.map(({ kind, id, path, description, text, problem, builtIn, manual }) => ({
      kind,
      id,
      path,
      description,
      text: path && paths.includes(path) ? undefined : text,
      builtIn,
      manual,
      problem: problem && hide(problem),
    })),
    scenarios: shipped.inputs.map(describeScenario),
    notes: [...allNotes].slice(0, MOST_NOTES),
    report: isSuiteBroken
      ? { ...about, explanation: "The pack's eval settings cannot be read, so no report is known." }
      : about,
    findings: listFindings(report, shipped, match, faults),
    files,
  };
  if (allNotes.size > MOST_NOTES) snapshot.notes.push(`And ${plural(allNotes.size - MOST_NOTES, 'other')}.`);
  const stored = new Map<string, string | Buffer>(contents);
  if (report) stored.set(REPORT_FILE, formatJson(report));
  return { snapshot, report, files: stored };
}

/** Plugins and their versions have many files in common. Only a report's evidence has to lie in its own folder. */
function shareFiles(files: PackFile[], report: Report | undefined): PackFile[] {
  const own = new Set(report && listMentions(report).map(({ file }) => file));
  return files.map((one) =>
    own.has(one.file) ? one : { ...one, file: `../../${SHARED_FOLDER}/${one.sha256.slice(0, 24)}${extname(one.file)}` },
  );
}

function describeFile({ path, content, executable }: FileContent): PackFile {
  const hash = sha256(content);
  // In lower case, since a file system may not tell `A.md` from `a.md`.
  const hint = basename(path)
    .toLowerCase()
    .replace(/[^\w-]+/g, '_')
    .slice(-40);
  const file = `files/${hash.slice(0, 24)}-${hint}.${isBinary(content) ? 'bin' : 'txt'}`;
  return { path, file, bytes: content.length, sha256: hash, executable: executable || undefined };
}

function describeManifest(
  manifest: Manifest,
  paths: string[],
  isSource: boolean,
): Pick<Snapshot, 'description' | 'license' | 'keywords' | 'readme' | 'installScripts' | 'dependencies'> {
  const { description, license, keywords = [], dependencies, optionalDependencies, peerDependencies } = manifest;
  const scripts = { ...(paths.includes('binding.gyp') && { install: 'node-gyp rebuild' }), ...manifest.scripts };
  const building = isSource ? ['prepublish', 'preprepare', 'prepare', 'postprepare', 'prepack', 'postpack'] : [];
  const readmes = paths.filter((path) => /^readme(\.(md|markdown|txt))?$/i.test(path));
  return {
    description: description && clip(description, 300),
    license: license && clip(license, 60),
    keywords: keywords.slice(0, 20).map((keyword) => clip(keyword, 40)),
    readme: readmes.find((path) => /\.md$/i.test(path)) ?? readmes[0],
    installScripts: ['preinstall', 'install', 'postinstall', ...building].flatMap((name) => {
      const command: unknown = Reflect.get(scripts, name);
      return typeof command === 'string' ? { name, command } : [];
    }),
    dependencies: Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies }).sort(),
  };
}

export function describeScenario({ scenario, fixture, hidden }: ScenarioInputs): PackScenario {
  const { name, description, root, file, task, checks } = scenario;
  const inPack = (folder: string, path: string): string => `${relative(root, folder)}/${path}`;
  return {
    name,
    description,
    path: relative(root, file),
    task,
    checks,
    commands: listCommands(scenario),
    fixture: [...fixture.tree.keys()].sort().map((path) => inPack(fixture.folder, path)),
    hidden: hidden.map(({ path, source = path }) => inPack(scenario.hidden ?? root, source)),
  };
}

function describeProblem({ message, at }: Diagnostic): string {
  return at ? `${at.file}${at.line ? `:${at.line}` : ''}: ${message}` : message;
}
