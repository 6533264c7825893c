import { collectErrors } from '../../common/collect-errors.ts';
import { type Diagnostic, error, warning } from '../../common/diagnostic.ts';
import { dropNulls, findNode, findText, itemsOf, type JsonNode, toPlain } from '../../document/json-node.ts';
import { salvage } from '../../document/salvage.ts';
import type { NativeHost } from '../hosts.ts';
import { NATIVE_HOSTS } from '../hosts.ts';
import { ATLANTE_SCHEMAS, atlanteSchema } from '../schema.ts';
import { identifyPack } from './packages.ts';
import { mergePresets, PRESET_NAMES, readPreset } from './presets.ts';
import type { Resolver } from './resolver.ts';

/** What a build starts from. */
export interface Sources {
  resolver: Resolver;
  /** `atlante.jsonc` as written. */
  own: JsonNode;
  /** The same over its presets, with its nulls still in it. */
  document: JsonNode;
  /** False when a preset could not be read, so that `document` may lack things. */
  complete: boolean;
  eval?: JsonNode;
  hosts: NativeHost[];
  /** Where OpenCode's files go. */
  outDirs: { agent: string; skill: string };
  /** Set when the folder is a pack's own. `report` is its `eval.report`. */
  pack?: { name: string; version: string; report?: string };
}

/** Reads a folder's `atlante.jsonc` with its presets. Undefined when there is none, or it cannot be read. */
export function readSources(resolver: Resolver, diagnostics: Diagnostic[]): Sources | undefined {
  if (!PRESET_NAMES.some((name) => resolver.has(resolver.home, name))) return undefined;
  const own = collectErrors(diagnostics, () => readPreset(resolver, resolver.home));
  if (!own) return undefined;
  const { document, complete } = mergePresets(resolver, own, diagnostics);
  const valid = salvage(atlanteSchema, dropNulls(document));
  const { hosts, options, eval: suite } = atlanteSchema.parse(toPlain(valid));
  const pack = collectErrors(diagnostics, () => identifyPack(resolver.home.root, own));
  // A pack serves whatever hosts its users have, so its author need not list any.
  const defaultHosts: NativeHost[] = pack ? (suite?.host ? [suite.host] : [...NATIVE_HOSTS]) : ['opencode'];
  diagnostics.push(...checkVersion(own, valid), ...(pack ? checkPackForm(own) : []));
  return {
    resolver,
    own,
    document,
    complete,
    eval: findNode(valid, ['eval']),
    hosts: hosts ?? defaultHosts,
    outDirs: {
      agent: options?.agents?.outDir ?? '.opencode/agents',
      skill: options?.skills?.outDir ?? '.opencode/skills/atlante',
    },
    pack: pack && { ...pack, report: suite?.report },
  };
}

function checkVersion(own: JsonNode, document: JsonNode): Diagnostic[] {
  if (findText(own, ['$schema']) !== ATLANTE_SCHEMAS[0]) return [];
  const named = [['hosts'], ['eval', 'host']].flatMap((path) => itemsOf(findNode(document, path)));
  const next = `Write in ${own.at.file}: "$schema": "${ATLANTE_SCHEMAS[1]}"`;
  return named
    .filter(({ value }) => value === 'claude-code')
    .map(({ at }) =>
      error('invalid-document', 'The host "claude-code" needs version 0.2 of the schema.', { at, next }),
    );
}

function checkPackForm(own: JsonNode): Diagnostic[] {
  return ['model', 'budget', 'include'].flatMap((key) => {
    const at = findNode(own, ['eval', key])?.keyAt;
    const message = `A pack's "eval" cannot have "${key}", because other projects could then not include its scenarios.`;
    return at ? [warning('invalid-pack-eval', message, { at, next: 'Move it to trialbook.jsonc.' })] : [];
  });
}
