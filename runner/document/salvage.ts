import type { z } from 'zod';
import { findNode, type JsonNode, type JsonPath, membersOf, toPlain } from './json-node.ts';
import { findProblems } from './problems.ts';

/**
 * A document without the keys that its schema refuses, so that what depends on the rest can still be checked. The
 * schema's own keys must all be optional.
 */
export function salvage(schema: z.ZodType, document: JsonNode): JsonNode {
  if (!(document.value instanceof Map)) return { ...document, value: new Map() };
  const { problems } = findProblems(schema, toPlain(document));
  if (problems.length === 0) return document;
  const paths = problems.map(({ path }) => {
    const end = path.findIndex((step, i) => typeof step === 'number' || !findNode(document, path.slice(0, i + 1)));
    return end < 0 ? path : path.slice(0, end);
  });
  return salvage(schema, removePaths(document, paths));
}

function removePaths(node: JsonNode, paths: JsonPath[]): JsonNode {
  const byKey = Map.groupBy(paths, ([key]) => String(key));
  const members = new Map(membersOf(node));
  for (const [key, group] of byKey) {
    const member = members.get(key);
    const rest = group.map((path) => path.slice(1));
    if (member && rest.every((path) => path.length > 0)) members.set(key, removePaths(member, rest));
    else members.delete(key);
  }
  return { ...node, value: members };
}
