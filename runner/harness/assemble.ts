import { readManifest } from '../atlante/build/manifest.ts';
import { fingerprintPack, fingerprintSources } from '../atlante/fingerprints.ts';
import { collectErrors } from '../common/collect-errors.ts';
import { type Diagnostic, warning } from '../common/diagnostic.ts';
import { compareText } from '../common/text.ts';
import { findHost, HOST_NAMES, PLUGIN_HOST } from '../hosts/registry.ts';
import { nameKind } from '../project/host.ts';
import type { Project } from '../project/types.ts';
import type { FileContent, Harness } from '../schema/files.ts';
import { fingerprint } from '../schema/fingerprint.ts';
import { Collector, openReading, type Reading } from './collector.ts';
import { fingerprintFiles } from './fingerprints.ts';
import { checkInstructions } from './instructions.ts';
import { coversPath, usesDefaults } from './paths.ts';
import { addPlugins } from './plugins/add.ts';
import { isPublished } from './plugins/find.ts';
import { checkReadable } from './readable.ts';
import { checkSkills } from './skills.ts';
import { addConventional, addListed, dropUnread, listLeftOut } from './written.ts';

export interface LoadedHarness {
  harness: Harness;
  /** The paths among `harness.files` that a build wrote. */
  built: string[];
  /** The files and links that it was read from and git ignores. */
  ignored: string[];
  /** What the project has that trials will not get, each as a path and the reason. */
  leftOut: string[];
  warnings: Diagnostic[];
}

export interface Parts {
  built?: FileContent[];
  /** The built files whose sources have changed. */
  stale?: string[];
  /** An entry of `harness.files` may match nothing. */
  lenient?: boolean;
  /** For a copy of the project, of which git cannot be asked. */
  reading?: Reading;
}

/** Joins built and hand-written files. Mistakes are among `warnings`, for the caller to throw. */
export function assemble(
  project: Project,
  name: string,
  { built = [], stale = [], lenient, reading = openReading(project) }: Parts = {},
): LoadedHarness {
  const host = nameKind(project, name);
  const collector = new Collector(project, reading);
  const builtPaths = built.map(({ path }) => path);
  const isDefault = usesDefaults(project);
  for (const entry of project.harnessFiles ?? []) {
    addListed(collector, [entry], lenient || builtPaths.some((path) => coversPath(entry.pattern, path)));
  }
  const isOwn = isDefault && !isPublished(collector);
  if (findHost(host)) (isOwn ? addConventional : dropUnread)(collector, host);

  addPlugins(collector, project, host, { search: isDefault && findHost(host) !== undefined, lenient });
  const written = [...collector.files.values()].filter(({ path }) => !builtPaths.includes(path));
  const files = [...built.filter(({ path }) => !collector.isExcluded(path)), ...written]
    .map(({ path, content, executable, source, linksTo, private: isPrivate, yields }) => ({
      path,
      content,
      executable,
      ...(source && { source }),
      ...(linksTo && { linksTo }),
      ...(isPrivate && { private: true }),
      ...(yields && { yields }),
    }))
    .sort((a, b) => compareText(a.path, b.path));
  const paths = files.map(({ path }) => path);
  const warnings = [...describeStale(project, stale), ...collector.diagnostics];
  warnings.push(
    ...checkReadable(project.root, written),
    ...checkSkills(collector, host, files, isOwn),
    ...checkInstructions(collector, host, files, isOwn),
  );
  return {
    harness: {
      files,
      fingerprint: fingerprintFiles(files),
      sourceFingerprint:
        stale.length > 0 || reading.skipsSources ? undefined : fingerprintOrigin(project, written, reading),
      stale: stale.length > 0,
    },
    built: builtPaths,
    ignored: [...collector.ignored],
    leftOut: findHost(host) ? listLeftOut(collector, host, paths, isOwn) : [...new Set(collector.leftOut)],
    warnings,
  };
}

/** The same for every host: hand-written files are their own sources, and the defaults of all hosts count. */
function fingerprintOrigin(project: Project, written: FileContent[], reading: Reading): string {
  const { root, sources, harnessFiles } = project;
  if (sources?.pack) return fingerprintPack(root);
  if (sources) {
    const outputs = sources.hosts.flatMap((host) => collectErrors([], () => readManifest(root, host, '')) ?? []);
    const own = written.filter(({ path }) => !outputs.some((entry) => entry.path === path));
    return fingerprint([fingerprintSources(sources), fingerprintFiles(own)]);
  }
  if (harnessFiles) return fingerprintFiles(written);
  const collector = new Collector(project, reading);
  for (const host of HOST_NAMES) addConventional(collector, host);
  addPlugins(collector, project, PLUGIN_HOST, { search: true, lenient: true });
  return fingerprintFiles([...collector.files.values()]);
}

function describeStale({ sources }: Project, stale: string[]): Diagnostic[] {
  if (stale.length === 0) return [];
  const names = stale.slice(0, 3).join(', ') + (stale.length > 3 ? ` and ${stale.length - 3} more` : '');
  const message = `The harness sources changed since the build, so the trials use stale built files (${names}).`;
  const at = sources && { file: sources.own.at.file };
  return [warning('stale-harness', message, { at, next: 'To test the edit, first run: trialbook build' })];
}
