import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { atlanteSchema } from '../atlante/schema.ts';
import { PRESET_NAMES } from '../atlante/sources/presets.ts';
import { Resolver } from '../atlante/sources/resolver.ts';
import { readSources } from '../atlante/sources/sources.ts';
import { collectErrors, dropRepeats } from '../common/collect-errors.ts';
import { type Diagnostic, error, InputError, throwIfErrors } from '../common/diagnostic.ts';
import { isWithin, normalizePath } from '../common/safe-path.ts';
import { findRealPath, inspect } from '../disk/disk.ts';
import { readDocument } from '../document/document.ts';
import {
  findNode,
  itemsOf,
  type JsonNode,
  locate,
  membersOf,
  mergeNodes,
  omitKeys,
  toPlain,
} from '../document/json-node.ts';
import { checkNode } from '../document/problems.ts';
import { salvage } from '../document/salvage.ts';
import { configSchema } from './config-schema.ts';
import { checkHostName } from './host.ts';
import type { Project } from './types.ts';

export const CONFIG_NAMES = ['trialbook.jsonc', 'trialbook.json'];

const DEFAULT_BUDGET = { trials: 3, timeoutMs: 600_000, maxSessions: 15, maxTokens: 400_000 };

/** Reads the project at a folder or configuration file. Throws InputError with every mistake in its configuration. */
export async function loadProject(path = '.'): Promise<Project> {
  const { project, diagnostics } = inspectProject(new Resolver(findRoot(path)));
  throwIfErrors(diagnostics);
  return project;
}

/** The real path of the project's folder. Parent folders are never searched. */
export function findRoot(path = '.'): string {
  const typed = resolve(inspect(path) ? path : path.replaceAll('\\', '/'));
  const names = [...CONFIG_NAMES, ...PRESET_NAMES];
  const real = findRealPath(typed);
  const isFolder = real !== undefined && inspect(real)?.isDirectory();
  if (real && !isFolder && !names.includes(basename(typed))) {
    const next = "Name the project's folder, its trialbook.jsonc or its atlante.jsonc.";
    throw new InputError(error('invalid-config-filename', `${typed} is not a configuration file.`, { next }));
  }
  const root = real && (isFolder ? real : findRealPath(dirname(typed)));
  if (root && names.some((name) => inspect(join(root, name)))) return root;
  const message = root ? `${root} has no trialbook.jsonc or atlante.jsonc.` : `${typed} does not exist.`;
  const next = "Run this in the project's folder, or start one with: trialbook init";
  throw new InputError(error('config-not-found', message, { next }));
}

/** The project as far as it can be made out, whatever its mistakes, and those mistakes. */
export function inspectProject(resolver: Resolver): { project: Project; diagnostics: Diagnostic[] } {
  const { root } = resolver.home;
  const found: Diagnostic[] = [];
  const sources = readSources(resolver, found);
  const written = collectErrors(found, () => readConfig(resolver));
  if (written) found.push(...checkNode(configSchema, written, 'invalid-document').diagnostics);

  const inherited = sources?.eval && omitKeys(sources.eval, ['fixtures', 'report', 'source']);
  const own = salvage(configSchema, written ?? { value: new Map(), at: { file: sources?.own.at.file ?? root } });
  const settings = mergeNodes(inherited && { at: own.at, value: new Map([['eval', inherited]]) }, own);
  const config = configSchema.parse(toPlain(settings));
  const content = resolveContent(root, config.content);
  const { host, model, concurrency = 4, env = [], budget, judge } = config.eval ?? {};
  const commandHosts = [...membersOf(findNode(written, ['hosts'])).keys()];
  if (host) found.push(...checkHostName(host, commandHosts, locate(settings, ['eval', 'host'])));
  if (judge?.host) found.push(...checkHostName(judge.host, commandHosts, locate(settings, ['eval', 'judge', 'host'])));
  found.push(...checkContent(root, content, settings));

  const diagnostics = dropRepeats(found).map(pointToOtherFile);
  const listed = findNode(settings, ['harness', 'files']);
  const project: Project = {
    root,
    configFiles: [sources?.own, written].flatMap((document) => document?.at.file ?? []),
    content,
    eval: {
      host,
      model,
      concurrency,
      env,
      judge,
      budget: { ...DEFAULT_BUDGET, ...budget, ...(budget?.maxTokens === undefined && { excludesCacheReads: true }) },
    },
    hosts: new Map(Object.entries(config.hosts ?? {})),
    site: config.site ?? {},
    packs: itemsOf(findNode(settings, ['packs'])).map(({ value, at }) => ({ source: String(value), at })),
    pack: sources?.pack,
    warnings: diagnostics.filter(({ severity }) => severity === 'warning'),
    settings,
    sources,
    harnessFiles: listed && itemsOf(listed).map(({ value, at }) => ({ pattern: normalizePath(String(value)), at })),
  };
  return { project, diagnostics };
}

function readConfig(resolver: Resolver): JsonNode | undefined {
  const names = CONFIG_NAMES.filter((name) => resolver.has(resolver.home, name));
  const [file, second] = names.map((name) => join(resolver.home.root, name));
  if (!second) return file === undefined ? undefined : readDocument(file);
  const details = { at: { file: second }, next: 'Keep one of them.' };
  throw new InputError(error('ambiguous-config', 'There is both a trialbook.jsonc and a trialbook.json.', details));
}

function resolveContent(root: string, typed = '.trialbook/content'): string {
  const path = typed.replaceAll('\\', '/');
  return path.startsWith('~/') ? join(homedir(), path.slice(2)) : resolve(root, path);
}

function checkContent(root: string, content: string, settings: JsonNode): Diagnostic[] {
  if (!isWithin(content, root)) return [];
  const details = { at: findNode(settings, ['content'])?.at, next: 'Give it a folder of its own, such as "content".' };
  return [error('invalid-document', '"content" is the project itself, or a folder above it.', details)];
}

/** A key that one of the two files refuses is often right for the other. */
function pointToOtherFile(diagnostic: Diagnostic): Diagnostic {
  const { file = '', pointer = '' } = diagnostic.at ?? {};
  if (diagnostic.code !== 'invalid-document' || !diagnostic.message.endsWith('not a known key here.'))
    return diagnostic;
  const [other, schema] = CONFIG_NAMES.includes(basename(file))
    ? ['atlante.jsonc', atlanteSchema]
    : ['trialbook.jsonc', configSchema];
  const fits = pointer.split('/').slice(1).reduce<unknown>(findField, schema);
  return fits ? { ...diagnostic, next: `It belongs in ${other}.` } : diagnostic;
}

function findField(schema: unknown, key: string): unknown {
  const { shape = {} } = (schema ?? {}) as { shape?: Record<string, { unwrap(): unknown }> };
  return Object.hasOwn(shape, key) ? shape[key]?.unwrap() : undefined;
}
