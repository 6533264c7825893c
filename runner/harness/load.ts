import { join, relative } from 'node:path';
import {
  checkAbsent,
  checkMaterialized,
  describeUnbuilt,
  previewBuild,
  readBuiltFiles,
} from '../atlante/build/built.ts';
import { keepBuiltBytes, listStaleFiles } from '../atlante/build/freshness.ts';
import { isNativeHost } from '../atlante/hosts.ts';
import { type Compiled, compile } from '../atlante/render/compile.ts';
import { Resolver } from '../atlante/sources/resolver.ts';
import type { Sources } from '../atlante/sources/sources.ts';
import { collectErrors, dropRepeats } from '../common/collect-errors.ts';
import { type Diagnostic, InputError, throwIfErrors } from '../common/diagnostic.ts';
import { findRealPath } from '../disk/disk.ts';
import { findHost } from '../hosts/registry.ts';
import { nameKind, resolveHost } from '../project/host.ts';
import { CONFIG_NAMES, inspectProject } from '../project/load.ts';
import type { Project } from '../project/types.ts';
import { assemble, type LoadedHarness } from './assemble.ts';
import type { Reading } from './collector.ts';
import { isListed } from './paths.ts';

export type { LoadedHarness };

/** The built files as they stand, plus `harness.files`. It never builds. Throws InputError with every mistake. */
export async function loadHarness(project: Project, host: string): Promise<LoadedHarness> {
  resolveHost(project, host);
  const { root, sources } = project;
  const compiled = sources && compile(sources);
  const found = [...(compiled?.diagnostics ?? [])];
  if (!sources || !compiled) return finish(assemble(project, host), found);
  if (!isNativeHost(host)) {
    const loaded = assemble(project, host, { stale: listStaleListed(project, sources, compiled) });
    return finish(loaded, found);
  }

  const needsBuild = compiled.prompts.length + compiled.failed.length > 0;
  if (needsBuild) throwIfErrors([...found, ...checkMaterialized(sources, host)]);
  const built = readBuiltFiles(root, host);
  if (!built && needsBuild) throw new InputError(describeUnbuilt(root, host));
  found.push(...checkAbsent(compiled, built ?? []));
  const stale = listStaleFiles(sources, compiled, host, built ?? []);
  return finish(assemble(project, host, { built, stale }), found);
}

/**
 * The harness of `folder`, an export of the project at some commit, built in memory with the project's packages.
 * `reading.reads` gets the path of each file that was read, even if that ends in a refusal.
 */
export async function renderHarnessAt(
  project: Project,
  folder: string,
  host: string,
  reading?: Reading,
): Promise<LoadedHarness> {
  resolveHost(project, host);
  const resolver = new Resolver(findRealPath(folder) ?? folder, { original: project.root });
  try {
    return renderPast(project, resolver, host, reading);
  } finally {
    for (const path of resolver.touched.keys()) reading?.reads?.add(findRealPath(path) ?? path);
  }
}

function renderPast(project: Project, resolver: Resolver, host: string, reading?: Reading): LoadedHarness {
  const { project: past, diagnostics } = inspectProject(resolver);
  // How that commit ran its trials is of no concern; only what its harness was.
  const isRelevant = ({ at }: Diagnostic): boolean => !/^\/(eval|site|packs|content)\b/.test(at?.pointer ?? '');
  throwIfErrors(diagnostics.filter(isRelevant));
  const isConfigured =
    findHost(nameKind(project, host)) && CONFIG_NAMES.some((name) => resolver.has(resolver.home, name));
  const { harnessFiles, settings } = past.harnessFiles || isConfigured ? past : project;
  const content = join(past.root, relative(project.root, project.content));
  const compiled = past.sources && compile(past.sources);
  const subject = { ...past, hosts: project.hosts, content, harnessFiles, settings };
  return finish(previewHarness(subject, host, compiled, project, reading), compiled?.diagnostics ?? []);
}

/** The harness as it would be after a build. `original` is the real project, where `project` is a copy of it. */
export function previewHarness(
  project: Project,
  host: string,
  compiled?: Compiled,
  original = project,
  reading?: Reading,
): LoadedHarness {
  const { sources } = project;
  const lenient = original.root !== project.root;
  if (!sources || !compiled) return assemble(project, host, { lenient, reading });
  const preview = (isNativeHost(host) ? [host] : sources.hosts).flatMap((name) => {
    const files = previewBuild(sources, compiled, name, original.root);
    return lenient && original.sources ? keepBuiltBytes(files, original.sources, name) : files;
  });
  const built = preview.filter(({ path }) => isNativeHost(host) || isListed(project, path));
  const loaded = assemble(project, host, { built, lenient, reading });
  return { ...loaded, warnings: [...checkAbsent(compiled, preview), ...loaded.warnings] };
}

function finish(loaded: LoadedHarness, found: Diagnostic[]): LoadedHarness {
  const warnings = dropRepeats([...found, ...loaded.warnings]);
  throwIfErrors(warnings);
  return { ...loaded, warnings };
}

/** A command host has no build of its own, but `harness.files` may list the built files of another. */
function listStaleListed(project: Project, sources: Sources, compiled: Compiled): string[] {
  return sources.hosts.flatMap((host) => {
    const built = collectErrors([], () => readBuiltFiles(project.root, host));
    return built ? listStaleFiles(sources, compiled, host, built).filter((path) => isListed(project, path)) : [];
  });
}
