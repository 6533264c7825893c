import { type Diagnostic, warning } from '../common/diagnostic.ts';
import { isGlob } from '../common/glob.ts';
import { findPathFault } from '../common/safe-path.ts';
import { findNode, findText, itemsOf, type JsonNode, membersOf } from '../document/json-node.ts';
import { ATLANTE_SCENARIO_SCHEMA } from '../schema/scenario.ts';

const SCENARIO_SCHEMA_FILE = 'trialbook/public/schema/scenario.json';

const ATLANTE_TASK = ['fixture', 'setup', 'agent', 'prompt'];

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
  const additions = [
    ...listOtherKeys(document, ['$schema', 'version', 'name', 'description', 'task', 'budget', 'checks']),
    ...listOtherKeys(findNode(document, ['task']), ATLANTE_TASK),
    ...listOtherKeys(findNode(document, ['budget']), ['timeoutMs']),
    ...itemsOf(findNode(document, ['checks'])).flatMap(listCheckAdditions),
  ];
  if (fixture?.value instanceof Map) additions.unshift([fixture, 'rejects a commit as a fixture']);
  if (!fixture) additions.unshift([findNode(document, ['task']) ?? document, 'requires a fixture']);
  const next = `If that is intended, point "$schema" at node_modules/${SCENARIO_SCHEMA_FILE}, or remove "$schema".`;
  return additions.map(([node, effect]) => {
    const message = `This scenario declares Atlante's schema, but Atlante ${effect}.`;
    return warning('scenario-uses-addition', message, { at: node.keyAt ?? node.at, next });
  });
}

function listCheckAdditions(check: JsonNode): [JsonNode, string][] {
  const type = findText(check, ['type']) ?? '';
  const keys = ATLANTE_CHECKS.get(type);
  if (!keys) return [[check, `rejects the check type "${type}"`]];
  const additions = listOtherKeys(check, ['type', ...keys]);
  const allow = findNode(check, ['allow']);
  if (allow && itemsOf(allow).length === 0) additions.push([allow, 'rejects an empty "allow"']);
  for (const entry of itemsOf(allow)) {
    if (isGlob(String(entry.value))) additions.push([entry, `takes the glob "${entry.value}" as a plain path`]);
  }
  for (const entry of [...itemsOf(findNode(check, ['path'])), ...itemsOf(allow)]) {
    if (findPathFault(String(entry.value))) additions.push([entry, 'rejects a path through node_modules']);
  }
  return additions;
}

function listOtherKeys(node: JsonNode | undefined, known: string[]): [JsonNode, string][] {
  return [...membersOf(node)]
    .filter(([key]) => !known.includes(key))
    .map(([key, member]) => [member, `rejects the key "${key}"`]);
}
