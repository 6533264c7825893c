import { join } from 'node:path';
import { error, InputError, type Place, suggest } from '../../common/diagnostic.ts';
import { dropNulls, type JsonNode, membersOf, mergeNodes, omitKeys } from '../../document/json-node.ts';
import { extendChain } from '../sources/chain.ts';
import { FIRST_PARTY } from '../sources/packages.ts';
import { INSTALL_FIRST_PARTY } from '../sources/presets.ts';
import type { Folder } from '../sources/resolver.ts';
import { describeUnavailable, type Library } from '../templates/library.ts';
import type { Slot, Template } from '../templates/template.ts';

/** The code of a reference to an instance that only the real `@atlante/pack` has. */
export const READY_MADE_ABSENT = 'ready-made-absent';

const SELECTORS = ['$template', '$instance'];
const MAX_EXPANSIONS = 10_000;

export interface Resolved {
  /** Absent when nothing selects one. */
  template?: Template;
  /** The binding over its chain of instances, without selectors and with its nulls. */
  content: JsonNode;
}

/** Follows the selector of a binding, an instance or the value of a slot. */
export function resolveBinding(library: Library, node: JsonNode, chain: string[] = []): Resolved {
  if (typeof node.value === 'string')
    return resolveBinding(library, { ...node, value: new Map([['$instance', node]]) });
  const [template, instance] = SELECTORS.map((key) => membersOf(node).get(key)).map((member) =>
    member?.value === null ? undefined : member,
  );
  const content = omitKeys(node, SELECTORS);
  if (template && instance) {
    const message = `This has "$template", and also "$instance" (${instance.at.file}:${instance.at.line}).`;
    const next = 'Keep one. To drop an inherited one, set it to null.';
    throw new InputError(error('conflicting-selectors', message, { at: template.keyAt, next }));
  }
  if (!instance) return { template: template && library.load(template), content };
  const base = resolveInstance(library, instance, chain);
  return { template: base.template, content: mergeNodes(base.content, content) };
}

/** Replaces each `$instance` and `$template` that stands in a slot of the input with the input that it means. */
export function expandSlots(library: Library, root: Template, input: JsonNode): JsonNode {
  let expansions = 0;
  const expand = (template: Template, node: JsonNode): JsonNode => {
    const places = Map.groupBy(template.slots, ({ path }) => JSON.stringify(path));
    return [...places.values()].reduce(
      (current, slots) => replaceAt(current, slots[0]?.path ?? [], (value) => fill(slots, value)),
      node,
    );
  };
  const fill = (slots: Slot[], node: JsonNode): JsonNode => {
    const selector = SELECTORS.map((key) => membersOf(node).get(key)).find(Boolean);
    if (!selector) return slots.reduce((current, { template }) => expand(template, current), node);
    if (++expansions > MAX_EXPANSIONS) {
      const message = `The input refers to instances more than ${MAX_EXPANSIONS} times.`;
      throw new InputError(error('resource-depth-exceeded', message, { at: input.at, next: 'Use fewer.' }));
    }
    const { template, content } = resolveBinding(library, node);
    if (template && slots.some((slot) => slot.template === template)) return expand(template, dropNulls(content));
    const message = `This slot takes the template ${slots[0]?.template.id}, but is given ${template?.id}.`;
    throw new InputError(
      error('incompatible-template', message, { at: selector.at, next: "Use the slot's template." }),
    );
  };
  return expand(root, input);
}

function resolveInstance(library: Library, locator: JsonNode, chain: string[]): Resolved {
  const { resolver } = library;
  const { at } = locator;
  const folder = resolver.find(locator);
  if (folder.kind !== 'folder') {
    if (folder.kind === 'unavailable') throw describeUnavailable(locator);
    const message = `${JSON.stringify(locator.value)} is one of the ready-made instances of ${FIRST_PARTY}, which is not installed.`;
    throw new InputError(error(READY_MADE_ABSENT, message, { at, next: INSTALL_FIRST_PARTY }));
  }
  if (!resolver.has(folder, 'instance.jsonc')) {
    const next = resolver.has(folder, 'template.jsonc') ? 'It is a template: use "$template".' : 'Add that file.';
    throw new InputError(error('missing-target', `${folder.path} has no instance.jsonc.`, { at, next }));
  }
  const longer = extendChain(chain, join(folder.path, 'instance.jsonc'), resolver.home.root, at);
  const document = resolver.readDocument(folder, 'instance.jsonc', at);
  if (!(document.value instanceof Map)) {
    const details = { at: document.at, next: 'Write it like a binding, in { }.' };
    throw new InputError(error('invalid-resolved-input', 'An instance must be an object.', details));
  }
  const { template, content } = resolveBinding(library, omitKeys(document, ['$schema']), longer);
  return { template: template ?? loadOwnTemplate(library, folder, document), content };
}

function loadOwnTemplate(library: Library, folder: Folder, document: JsonNode): Template {
  const at: Place = document.at;
  if (library.resolver.has(folder, 'template.jsonc')) return library.loadFolder(folder, at);
  const typed = [...membersOf(document).keys()].find((key) => key.startsWith('$') && key !== '$schema');
  const next = (typed && suggest(typed, SELECTORS)) ?? 'Add "$template", or put a template in its folder.';
  throw new InputError(error('missing-effective-template', 'This instance has no template.', { at, next }));
}

function replaceAt(node: JsonNode, path: Slot['path'], replace: (value: JsonNode) => JsonNode): JsonNode {
  const [step, ...rest] = path;
  if (step === undefined) return replace(node);
  if (step === null) {
    return Array.isArray(node.value)
      ? { ...node, value: node.value.map((item) => replaceAt(item, rest, replace)) }
      : node;
  }
  const member = membersOf(node).get(step);
  return member ? { ...node, value: new Map(membersOf(node)).set(step, replaceAt(member, rest, replace)) } : node;
}
