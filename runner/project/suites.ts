import { dirname, join, relative } from 'node:path';
import { type PackEval, packEvalSchema } from '../atlante/schema.ts';
import { parseLocator } from '../atlante/sources/locator.ts';
import { FIRST_PARTY, findInstalled, listDependencies, readPackage, requirePack } from '../atlante/sources/packages.ts';
import { PRESET_NAMES, readPreset } from '../atlante/sources/presets.ts';
import { type Folder, Resolver } from '../atlante/sources/resolver.ts';
import { collectErrors } from '../common/collect-errors.ts';
import { type Diagnostic, error, InputError, type Place, suggestNear } from '../common/diagnostic.ts';
import { findNode, findText, itemsOf, type JsonNode } from '../document/json-node.ts';
import { checkNode } from '../document/problems.ts';
import { readSharedChecks, type SharedChecks } from './shared-checks.ts';
import type { Project } from './types.ts';

/** A glob of scenarios, and the root that it and their fixtures must stay in. */
export interface Suite {
  root: string;
  glob: JsonNode;
  /** The project's `eval.checks`. */
  shared?: SharedChecks;
  pack?: string;
  host?: { name: string; at: Place };
}

/** The project's own suite and those of `eval.include`. No other pack's suite is read. */
export function listSuites(project: Project, diagnostics: Diagnostic[]): Suite[] {
  const glob = findNode(project.settings, ['eval', 'scenarios']);
  const suites = new Map<string, Suite>(glob ? [[project.root, { root: project.root, glob }]] : []);
  for (const entry of itemsOf(findNode(project.settings, ['eval', 'include']))) {
    const suite = collectErrors(diagnostics, () => includeSuite(project.root, entry));
    if (suite && !suites.has(suite.root)) suites.set(suite.root, suite);
  }
  // A local pack that is extended as well as included hands down a glob that is meant for its own root.
  if (glob && dirname(glob.at.file) !== project.root && suites.has(dirname(glob.at.file))) suites.delete(project.root);
  const shared = readSharedChecks(project, diagnostics);
  return [...suites.values()].map((suite) => ({ ...suite, shared }));
}

/** The `eval` of a pack's root preset, if it has one. */
export function readPackEval(root: string, at?: Place): { settings: PackEval; glob: JsonNode } | undefined {
  const resolver = new Resolver(root, { sealed: true });
  if (!PRESET_NAMES.some((name) => resolver.has(resolver.home, name))) return undefined;
  const node = findNode(readPreset(resolver, resolver.home, at), ['eval']);
  if (!node || node.value === null) return undefined;
  const { data, diagnostics } = checkNode(packEvalSchema, node, 'invalid-pack-eval');
  if (!data) throw new InputError(diagnostics);
  return { settings: data, glob: findNode(node, ['scenarios']) ?? node };
}

function includeSuite(projectRoot: string, entry: JsonNode): Suite {
  const { at } = entry;
  const { name } = parseLocator(entry, 'invalid-eval-include');
  const root = name ? findIncluded(projectRoot, name, at) : findLocal(projectRoot, entry);
  const pack = name ?? findText(readPackage(root), ['name']) ?? `./${relative(projectRoot, root)}`;
  const suite = readPackEval(root, at);
  if (!suite) {
    const next = `Remove it from "include". A pack declares its suite as eval.scenarios in ${join(root, 'atlante.jsonc')}.`;
    throw new InputError(error('eval-include-no-suite', `The pack "${pack}" has no suite.`, { at, next }));
  }
  const { host } = suite.settings;
  return { root, glob: suite.glob, pack, host: host && { name: host, at } };
}

function findIncluded(projectRoot: string, name: string, at: Place): string {
  const root = findInstalled(name, projectRoot);
  if (root) {
    requirePack(root, name, at);
    return root;
  }
  const near = suggestNear(name, listDependencies(projectRoot, true));
  const next = (name !== FIRST_PARTY && near) || `Run: npm install --save-dev ${name}`;
  throw new InputError(error('eval-include-not-found', `The pack "${name}" is not installed.`, { at, next }));
}

function findLocal(projectRoot: string, entry: JsonNode): string {
  const faults: Diagnostic[] = [];
  const folder = collectErrors(faults, () => new Resolver(projectRoot).find(entry) as Folder);
  if (folder) return folder.path;
  throw new InputError(
    faults.map((fault) => (fault.code === 'missing-target' ? { ...fault, code: 'eval-include-not-found' } : fault)),
  );
}
