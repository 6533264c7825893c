import type { Place } from '../common/diagnostic.ts';

export type JsonPath = readonly PropertyKey[];

/** A JSON value that remembers where it was written, through any number of merges. */
export interface JsonNode {
  value: string | number | boolean | null | JsonNode[] | Map<string, JsonNode>;
  at: Place;
  /** Where its key is, for a member of an object. */
  keyAt?: Place;
}

export function toPlain({ value }: JsonNode): unknown {
  if (value instanceof Map) return Object.fromEntries([...value].map(([key, member]) => [key, toPlain(member)]));
  return Array.isArray(value) ? value.map(toPlain) : value;
}

/** The members of an object; none for any other value. */
export function membersOf(node: JsonNode | undefined): Map<string, JsonNode> {
  return node?.value instanceof Map ? node.value : new Map();
}

/** The items of a list, or a single value as a list of one. */
export function itemsOf(node: JsonNode | undefined): JsonNode[] {
  if (node === undefined || node.value === null) return [];
  return Array.isArray(node.value) ? node.value : [node];
}

export function findNode(root: JsonNode | undefined, path: JsonPath): JsonNode | undefined {
  return path.reduce<JsonNode | undefined>(
    (node, step) => (Array.isArray(node?.value) ? node.value[Number(step)] : membersOf(node).get(String(step))),
    root,
  );
}

export function findText(root: JsonNode | undefined, path: JsonPath): string | undefined {
  const value = findNode(root, path)?.value;
  return typeof value === 'string' ? value : undefined;
}

/** The place of the value at `path`, or of the nearest one that would hold it. */
export function locate(root: JsonNode, path: JsonPath): Place {
  return findNode(root, path)?.at ?? locate(root, path.slice(0, -1));
}

export function omitKeys(node: JsonNode, keys: readonly string[]): JsonNode {
  if (!(node.value instanceof Map)) return node;
  return { ...node, value: new Map([...node.value].filter(([key]) => !keys.includes(key))) };
}

/**
 * Objects merge key by key and any other value replaces. A null stays in the result until `dropNulls`, since it may
 * still have to remove a key of an instance. With `spent`, the nulls of `over` remove nothing of `base`.
 */
export function mergeNodes(base: JsonNode | undefined, over: JsonNode, spent = false): JsonNode {
  if (spent && base && over.value === null) return base;
  if (!(base?.value instanceof Map && over.value instanceof Map)) return over;
  const members = new Map(base.value);
  for (const [key, member] of over.value) members.set(key, mergeNodes(members.get(key), member, spent));
  return { ...over, value: members };
}

/** Removes the members that are null. Lists stay whole. */
export function dropNulls(node: JsonNode): JsonNode {
  if (!(node.value instanceof Map)) return node;
  const kept = [...node.value].filter(([, member]) => member.value !== null);
  return { ...node, value: new Map(kept.map(([key, member]) => [key, dropNulls(member)])) };
}
