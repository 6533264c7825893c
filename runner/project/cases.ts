import type { Diagnostic } from '../common/diagnostic.ts';
import { error } from '../common/diagnostic.ts';
import { LIMITS } from '../common/limits.ts';
import { formatNumber, plural } from '../common/units.ts';
import type { JsonNode } from '../document/json-node.ts';
import { findNode, itemsOf, membersOf, omitKeys } from '../document/json-node.ts';
import { checkNode } from '../document/problems.ts';
import { casesSchema } from './scenario-schema.ts';

/** The scenario documents that a file stands for: itself, or one for each of its `cases`. Values keep their places. */
export function expandCases(document: JsonNode, diagnostics: Diagnostic[]): JsonNode[] {
  const cases = findNode(document, ['cases']);
  if (!cases) return [document];
  if (itemsOf(cases).length > LIMITS.cases) {
    const message = `The file has ${plural(itemsOf(cases).length, 'case')}, and the limit is ${formatNumber(LIMITS.cases)}.`;
    diagnostics.push(
      error('invalid-eval-scenario', message, { at: cases.keyAt, next: 'Split it into several files.' }),
    );
    return [];
  }
  const prompt = findNode(document, ['task', 'prompt']);
  if (prompt) {
    const details = { at: prompt.keyAt, next: 'Remove it: each case has a "prompt" of its own.' };
    diagnostics.push(error('invalid-eval-scenario', 'A file with "cases" has no "task.prompt".', details));
    return [];
  }
  const checked = checkNode(casesSchema, document, 'invalid-eval-scenario');
  diagnostics.push(...checked.diagnostics);
  return checked.data ? itemsOf(cases).map((item) => expandCase(omitKeys(document, ['cases']), item)) : [];
}

function expandCase(file: JsonNode, item: JsonNode): JsonNode {
  const { at } = item;
  const own = membersOf(item);
  const members = new Map(membersOf(file));
  const pick = (...keys: string[]): [string, JsonNode][] => [...own].filter(([key]) => keys.includes(key));
  const name = own.get('name') as JsonNode;
  members.set('name', { ...name, value: `${members.get('name')?.value}-${name.value}` });
  members.set('task', { at, value: new Map([...membersOf(members.get('task')), ...pick('prompt', 'fixture')]) });
  for (const key of ['checks', 'tags'])
    members.set(key, { at, value: [...itemsOf(members.get(key)), ...itemsOf(own.get(key))] });
  return { at, value: new Map([...members, ...pick('description')]) };
}

/** With the project's `eval.checks` after its own. */
export function addRules(document: JsonNode, rules: JsonNode[]): JsonNode {
  const checks = findNode(document, ['checks']);
  if (rules.length === 0 || !Array.isArray(checks?.value)) return document;
  return {
    ...document,
    value: new Map([...membersOf(document), ['checks', { ...checks, value: [...checks.value, ...rules] }]]),
  };
}
