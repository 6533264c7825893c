import { collectErrors } from '../common/collect-errors.ts';
import type { JsonNode } from '../document/json-node.ts';
import { findNode, findText, membersOf, omitKeys } from '../document/json-node.ts';
import { fingerprint } from '../schema/fingerprint.ts';
import { FIRST_PARTY } from './sources/packages.ts';
import { Resolver } from './sources/resolver.ts';
import type { Sources } from './sources/sources.ts';
import { readSources } from './sources/sources.ts';
import { isSlot } from './templates/slots.ts';

/** Of a pack's own sources, so that its tarball alone gives the same. Another package counts by its name. */
export function fingerprintPack(root: string): string {
  const sources = readSources(new Resolver(root, { sealed: true }), []);
  if (!sources) return fingerprint({});
  const content = fingerprintSources(sources);
  const others = [...sources.resolver.outside].filter((locator) => !locator.startsWith(`${FIRST_PARTY}/`));
  return fingerprint({ content, others: others.sort() });
}

/**
 * Of the merged values and bindings, with each locator replaced by what it leads to. Nothing is rendered, so neither
 * the folder's name nor the host counts.
 */
export function fingerprintSources({ resolver, document }: Sources): string {
  const known = new Map<string, string>();

  const digestTarget = (locator: JsonNode, facet: string): unknown => {
    const folder = collectErrors([], () => resolver.find(locator));
    if (folder?.kind !== 'folder') return locator.value;
    const key = `${facet}:${folder.path}`;
    if (!known.has(key)) {
      // A cycle is refused elsewhere. Here it only must not loop.
      known.set(key, '');
      const read = (name: string): JsonNode => resolver.readDocument(folder, name, locator.at);
      const content = collectErrors([], () => {
        if (facet === '$template') {
          return [digest(read('template.jsonc'), true), resolver.readText(folder, 'template.md', locator.at)];
        }
        const instance = omitKeys(read('instance.jsonc'), ['$schema']);
        return [digest(instance), hasSelector(instance) ? null : digestTarget(locator, '$template')];
      });
      known.set(key, fingerprint(content ?? null));
    }
    return known.get(key);
  };
  const digest = (node: JsonNode, inSchema = false): unknown => {
    const { value } = node;
    if (Array.isArray(value)) return value.map((item) => digest(item, inSchema));
    if (!(value instanceof Map)) return value;
    const digestMember = ([key, member]: [string, JsonNode]): [string, unknown] => {
      const isLocator = inSchema ? isSlot(node) : /^\$(template|instance)$/.test(key) && member.value !== null;
      return [key, isLocator ? digestTarget(member, inSchema ? '$template' : key) : digest(member, inSchema)];
    };
    return Object.fromEntries([...value].map(digestMember));
  };
  const digestBindings = (kind: string): [string, unknown][] =>
    [...membersOf(findNode(document, [`${kind}s`]))]
      .filter(([, { value }]) => value !== null)
      .map(([id, binding]) => [id, digest(spellOut(binding, kind))]);

  const values = [...membersOf(findNode(document, ['values']))].filter(([, { value }]) => value !== null);
  return fingerprint({
    values: Object.fromEntries(values.map(([name, node]) => [name, digest(node)])),
    agents: Object.fromEntries(digestBindings('agent')),
    skills: Object.fromEntries(digestBindings('skill')),
  });
}

/** Writes the short form and the default template in full, so that the spelling does not count. */
function spellOut(binding: JsonNode, kind: string): JsonNode {
  if (typeof binding.value === 'string') return { ...binding, value: new Map([['$instance', binding]]) };
  if (hasSelector(binding)) return binding;
  const template = { value: `${FIRST_PARTY}/${kind}`, at: binding.at };
  return { ...binding, value: new Map(membersOf(binding)).set('$template', template) };
}

function hasSelector(node: JsonNode): boolean {
  return (findText(node, ['$template']) ?? findText(node, ['$instance'])) !== undefined;
}
