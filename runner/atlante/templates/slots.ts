import { findNode, findText, itemsOf, type JsonNode, membersOf } from '../../document/json-node.ts';
import type { Slot } from './template.ts';

/** A subschema that is exactly `{ "template": "<locator>" }`, and where in the input it applies. */
export interface SlotSite {
  path: Slot['path'];
  node: JsonNode;
}

const SAME_PLACE = ['oneOf', 'anyOf', 'allOf', 'then', 'else'];
const DATA_KEYWORDS = ['const', 'enum', 'default', 'examples'];
const SCHEMA_MAPS = ['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions'];

/** Follows properties, items, branches and local `$ref`s. A schema that refers to itself is entered once. */
export function findSlotSites(root: JsonNode): SlotSite[] {
  const walk = (node: JsonNode | undefined, path: Slot['path'], above: JsonNode[]): SlotSite[] => {
    if (!node || above.includes(node)) return [];
    if (isSlot(node)) return [{ path, node }];
    const enter = (child: JsonNode | undefined, ...steps: Slot['path']): SlotSite[] =>
      walk(child, [...path, ...steps], [...above, node]);
    const under = (keys: string[]): JsonNode[] => keys.flatMap((key) => itemsOf(findNode(node, [key])));
    return [
      ...[...membersOf(findNode(node, ['properties']))].flatMap(([key, child]) => enter(child, key)),
      ...under(['items', 'prefixItems']).flatMap((child) => enter(child, null)),
      ...under(SAME_PLACE).flatMap((child) => enter(child)),
      ...enter(followReference(root, findText(node, ['$ref']))),
    ];
  };
  return walk(root, [], []);
}

/** The schema as plain JSON, with what `replace` gives in place of each slot, used or not. */
export function replaceSlots(node: JsonNode, replace: (slot: JsonNode) => unknown, role = 'schema'): unknown {
  if (role === 'schema' && isSlot(node)) return replace(node);
  const { value } = node;
  if (Array.isArray(value)) return value.map((item) => replaceSlots(item, replace, role));
  if (!(value instanceof Map)) return value;
  const roleOf = (key: string): string => {
    if (role !== 'schema') return role === 'map' ? 'schema' : 'data';
    return DATA_KEYWORDS.includes(key) ? 'data' : SCHEMA_MAPS.includes(key) ? 'map' : 'schema';
  };
  return Object.fromEntries([...value].map(([key, member]) => [key, replaceSlots(member, replace, roleOf(key))]));
}

export function isSlot(node: JsonNode): boolean {
  return membersOf(node).size === 1 && findText(node, ['template']) !== undefined;
}

export function namePartial({ path }: Slot): string {
  return ['slot', ...path.filter((step) => step !== null)].join('/');
}

/** The values that a slot's partial renders when it is called in `context`: those at or below it, else all. */
export function findSlotValues(path: Slot['path'], root: unknown, context: unknown): unknown[] {
  let level = [root];
  for (let depth = 0; depth <= path.length; depth++) {
    if (level.includes(context)) return descend([context], path.slice(depth));
    level = descend(level, path.slice(depth, depth + 1));
  }
  return level;
}

function descend(values: unknown[], path: Slot['path']): unknown[] {
  const step = (value: unknown, key: string | null): unknown[] => {
    if (key === null) return Array.isArray(value) ? value : [];
    const member = typeof value === 'object' ? Object.getOwnPropertyDescriptor(value ?? {}, key)?.value : undefined;
    return member === undefined ? [] : [member];
  };
  return path.reduce((level, key) => level.flatMap((value) => step(value, key)), values);
}

function followReference(root: JsonNode, reference: string | undefined): JsonNode | undefined {
  return reference?.startsWith('#/') ? findNode(root, splitPointer(reference)) : undefined;
}

export function splitPointer(pointer: string): string[] {
  return pointer
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}
