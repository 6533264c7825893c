import { type Diagnostic, warning } from '../schema/diagnostic.ts';
import { isGlob } from '../schema/glob.ts';
import { findNode, findText, itemsOf, type JsonNode, membersOf } from '../schema/json-node.ts';
import { ATLANTE_SCENARIO_SCHEMA } from '../schema/scenario.ts';

const SCENARIO_SCHEMA_FILE = 'trialbook/public/schema/scenario.json';

const ATLANTE_CHECKS = new Map([
  ['command', ['run', 'expectExit', 'outputMatches', 'timeoutMs']],
  ['file-exists', ['path']],
  ['file-absent', ['path']],
  ['file-unchanged', ['path']],
  ['file-contains', ['path', 'pattern', 'regex']],
  ['diff-allowlist', ['allow']],
]);

/** Warns of each of our additions in a valid scenario that declares Atlante's `$schema`. */
export function findAdditions(document: JsonNode): Diagnostic[] {
  if (findText(document, ['$schema']) !== ATLANTE_SCENARIO_SCHEMA) return [];
  const fixture = findNode(document, ['task', 'fixture']);
  const additions = itemsOf(findNode(document, ['checks'])).flatMap(listCheckAdditions);
  if (fixture?.value instanceof Map) additions.unshift([fixture, 'rejects a commit as a fixture']);
  const next = `If it is meant, point "$schema" at node_modules/${SCENARIO_SCHEMA_FILE}, or remove "$schema".`;
  return additions.map(([node, effect]) => {
    const message = `This scenario declares Atlante's schema, but Atlante ${effect}.`;
    return warning('scenario-uses-addition', message, { at: node.keyAt ?? node.at, next });
  });
}

function listCheckAdditions(check: JsonNode): [JsonNode, string][] {
  const type = findText(check, ['type']) ?? '';
  const keys = ATLANTE_CHECKS.get(type);
  if (!keys) return [[check, `rejects the check type "${type}"`]];
  const additions = [...membersOf(check)]
    .filter(([key]) => key !== 'type' && !keys.includes(key))
    .map(([key, node]): [JsonNode, string] => [node, `rejects the key "${key}"`]);
  const allow = findNode(check, ['allow']);
  if (allow && itemsOf(allow).length === 0) additions.push([allow, 'rejects an empty "allow"']);
  for (const entry of itemsOf(allow)) {
    if (isGlob(String(entry.value))) additions.push([entry, `takes the glob "${entry.value}" as a plain path`]);
  }
  return additions;
}
