import { join } from 'node:path';
import { collectErrors } from '../../common/collect-errors.ts';
import { type Diagnostic, error, InputError, type Place, warning } from '../../common/diagnostic.ts';
import { parseDocument } from '../../document/document.ts';
import { dropNulls, findNode, itemsOf, type JsonNode, mergeNodes, omitKeys } from '../../document/json-node.ts';
import { checkNode } from '../../document/problems.ts';
import { ATLANTE_SCHEMAS, atlanteSchema } from '../schema.ts';
import { extendChain } from './chain.ts';
import { FIRST_PARTY, identifyPack } from './packages.ts';
import type { Folder, Resolver } from './resolver.ts';

export const PRESET_NAMES = ['atlante.jsonc', 'atlante.json'];

/** Marks a binding that only the real `@atlante/pack` can fill. It merges, and is removed, like any other. */
export const READY_MADE = '$readyMade';

export const INSTALL_FIRST_PARTY = `To get them, run: npm install --save-dev ${FIRST_PARTY}`;

const reserve = (...ids: string[]): object => Object.fromEntries(ids.map((id) => [id, { [READY_MADE]: true }]));

/** Stands in for the root preset of `@atlante/pack`. Older releases called its agent `architect`. */
const STAND_IN = JSON.stringify({
  values: { project: '{{sys.cwd.basename}}', 'workflow-root': '.atlante/workflows' },
  agents: reserve('atlante', 'architect'),
  skills: reserve('brainstorm', 'plan', 'build', 'review', 'harness'),
});

/** Reads the preset in a folder. `at` is the locator that led there; the project's own file has none. */
export function readPreset(resolver: Resolver, folder: Folder, at?: Place): JsonNode {
  const [name, second] = PRESET_NAMES.filter((candidate) => resolver.has(folder, candidate));
  if (name && !second) return resolver.readDocument(folder, name, at);
  const details = { at: at ?? { file: join(folder.path, 'atlante.json') } };
  const fault = second
    ? error(at ? 'ambiguous-facet' : 'ambiguous-config', `${folder.path} has both atlante.jsonc and atlante.json.`)
    : error('missing-target', `${folder.path} holds no atlante.jsonc, so it is not a preset.`);
  throw new InputError({ ...fault, ...details, next: second ? 'Keep one of them.' : 'Name a folder that has one.' });
}

/** The project's document over all that it extends. `complete` is false when a preset could not be read. */
export function mergePresets(
  resolver: Resolver,
  own: JsonNode,
  diagnostics: Diagnostic[],
): { document: JsonNode; complete: boolean } {
  const merged = new Map<string, JsonNode>();
  let complete = true;

  const mergeLayer = (layer: JsonNode, chain: string[]): JsonNode => {
    diagnostics.push(...checkLayer(layer, layer === own));
    let base: JsonNode | undefined;
    for (const locator of itemsOf(findNode(layer, ['extends']))) {
      const preset = typeof locator.value === 'string' && collectErrors(diagnostics, () => follow(locator, chain));
      if (preset) base = mergeNodes(base, preset, true);
      else complete = false;
    }
    return mergeNodes(base, omitKeys(layer, ['extends']));
  };
  const follow = (locator: JsonNode, chain: string[]): JsonNode => {
    const target = resolver.find(locator);
    if (target.kind !== 'folder') return standIn(locator, diagnostics);
    const layer = readPreset(resolver, target, locator.at);
    const { file } = layer.at;
    const longer = extendChain(chain, file, resolver.home.root, locator.at);
    // A pack never sets the scenarios, host, model or budget of those who use it.
    const isPack = target.root !== resolver.home.root || identifyPack(target.path, layer) !== undefined;
    const preset = merged.get(file) ?? mergeLayer(isPack ? omitKeys(layer, ['eval']) : layer, longer);
    merged.set(file, preset);
    return preset;
  };

  const document = mergeLayer(own, [own.at.file]);
  return { document, complete };
}

function standIn(locator: JsonNode, diagnostics: Diagnostic[]): JsonNode {
  const { at, value } = locator;
  if (value !== FIRST_PARTY) {
    const message = `The preset ${JSON.stringify(value)} is in a package that is not installed.`;
    throw new InputError(error('package-not-installed', message, { at, next: 'Install that package.' }));
  }
  const message = `${FIRST_PARTY} is not installed. Built-in templates are used instead, but its ready-made agent and skills are missing, except those that Atlante has already built.`;
  diagnostics.push(warning('first-party-pack-absent', message, { at, next: INSTALL_FIRST_PARTY }));
  return parseDocument(FIRST_PARTY, STAND_IN);
}

function checkLayer(layer: JsonNode, isOwn: boolean): Diagnostic[] {
  const { diagnostics } = checkNode(atlanteSchema, dropNulls(layer), 'invalid-document');
  const declared = findNode(layer, ['$schema']);
  const isKnown = ATLANTE_SCHEMAS.some((uri) => uri === declared?.value);
  if (layer.value instanceof Map && !isKnown && (declared || isOwn)) {
    const message = declared ? `"$schema" is not one of Atlante's.` : '"$schema" is missing.';
    const details = { at: (declared ?? layer).at, next: `Write: "$schema": "${ATLANTE_SCHEMAS[1]}"` };
    diagnostics.unshift(error('unsupported-schema', message, details));
  }
  return diagnostics;
}
