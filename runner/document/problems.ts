import type { z } from 'zod';
import { type Diagnostic, error, suggest } from '../common/diagnostic.ts';
import { clip } from '../common/text.ts';
import { findNode, type JsonNode, type JsonPath, locate, toPlain } from './json-node.ts';
import { splitCommand } from './typos.ts';

/** What a schema, zod's or a template's, holds against one value. */
export type Problem = { path: JsonPath } & (
  | { kind: 'missing' }
  | { kind: 'unknown-key'; known: string[] }
  /** `expected` continues "It must …". */
  | { kind: 'value'; expected: string; choices?: string[] }
  | { kind: 'worded'; message: string; next?: string }
);

const TYPES: Record<string, string> = {
  string: 'text in double quotes',
  int: 'a whole number',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list in [ ]',
  object: 'an object in { }',
  record: 'an object in { }',
};

/** Marks the issues for which the schema has no wording of its own. */
const UNWORDED = '\0';

/** Checks a document against a schema. `data` is there only when there are no diagnostics. */
export function checkNode<Schema extends z.ZodType>(
  schema: Schema,
  node: JsonNode,
  code: string,
): { data?: z.output<Schema>; diagnostics: Diagnostic[] } {
  const { data, problems } = findProblems(schema, toPlain(node));
  return { data, diagnostics: describeProblems(problems, node, code) };
}

export function findProblems<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
): { data?: z.output<Schema>; problems: Problem[] } {
  // A finished issue no longer knows its schema, so the keys that were allowed travel in its message.
  const result = schema.safeParse(value, {
    error: ({ inst }) => UNWORDED + Object.keys((inst as Partial<z.ZodObject> | undefined)?.shape ?? {}).join(' '),
  });
  return { data: result.data, problems: result.error?.issues.flatMap((issue) => convertIssue(issue, [])) ?? [] };
}

export function describeProblems(problems: Problem[], root: JsonNode, code: string): Diagnostic[] {
  const diagnostics = problems.map((problem) => describeProblem(problem, root, code));
  // A misspelt key is one mistake, though the schema also misses the right key.
  const meant = new Set(problems.map(({ path }, i) => `${path.slice(0, -1).join('/')} ${diagnostics[i]?.next}`));
  return diagnostics
    .filter((_, i) => {
      const path = problems[i]?.path ?? [];
      return (
        findNode(root, path) || !meant.has(`${path.slice(0, -1).join('/')} Did you mean "${String(path.at(-1))}"?`)
      );
    })
    .sort((a, b) => (a.at?.line ?? 0) - (b.at?.line ?? 0) || (a.at?.column ?? 0) - (b.at?.column ?? 0));
}

export function describeType(type: string): string {
  return TYPES[type] ?? type;
}

function convertIssue(issue: z.core.$ZodIssue, base: JsonPath): Problem[] {
  const path = [...base, ...issue.path];
  const must = (expected: string, choices?: unknown[]): Problem[] => [
    { path, kind: 'value', expected, choices: choices?.map(String) },
  ];
  if (!issue.message.startsWith(UNWORDED)) {
    return [
      { path, kind: 'worded', message: issue.message, next: issue.code === 'custom' ? issue.params?.next : undefined },
    ];
  }
  switch (issue.code) {
    case 'unrecognized_keys': {
      const known = issue.message.slice(1).split(' ');
      return issue.keys.map((key) => ({ path: [...path, key], kind: 'unknown-key', known }));
    }
    case 'invalid_key':
      return issue.issues.flatMap((inner) => convertIssue(inner, path));
    case 'invalid_type':
      return must(`be ${describeType(issue.expected)}`);
    case 'invalid_value':
      return must(`be ${issue.values.map((value) => JSON.stringify(value)).join(' or ')}`, issue.values);
    case 'too_small':
      return must(/string|array/.test(issue.origin) ? 'not be empty' : describeLeast(issue));
    case 'too_big':
      return must(`be at most ${issue.maximum}${issue.origin === 'string' ? ' characters long' : ''}`);
    case 'invalid_union': {
      if (issue.errors.length === 0) return must('be a known type', (issue as { options?: unknown[] }).options);
      const types = issue.errors.map(
        ([first]) => first?.code === 'invalid_type' && !first.path.length && first.expected,
      );
      const fitting = issue.errors[types.indexOf(false)];
      if (fitting) return fitting.flatMap((inner) => convertIssue(inner, path));
      return must(`be ${types.map((type) => describeType(String(type))).join(' or ')}`);
    }
    default:
      return must(issue.code === 'invalid_format' ? `be a valid ${issue.format}` : 'have another value');
  }
}

function describeLeast({ inclusive, minimum }: z.core.$ZodIssueTooSmall): string {
  return `be ${inclusive ? 'at least' : 'above'} ${minimum}`;
}

function describeProblem(problem: Problem, root: JsonNode, code: string): Diagnostic {
  const node = findNode(root, problem.path);
  const at = locate(root, problem.path);
  const name = nameValue(problem.path);
  if (!node || problem.kind === 'missing') return error(code, `${name} is missing.`, { at, next: 'Add it.' });
  if (problem.kind === 'unknown-key') {
    const next = suggest(String(problem.path.at(-1)), problem.known) ?? 'Remove it.';
    return error(code, `${name} is not a known key here.`, { at: node.keyAt ?? at, next });
  }
  if (problem.kind === 'worded') {
    return error(code, `${name}: ${problem.message.replace(/\.?$/, '.')}`, { at, next: problem.next });
  }
  const message = `${name} is ${clip(JSON.stringify(toPlain(node)), 60)}, but must ${problem.expected}.`;
  if (typeof node.value !== 'string') return error(code, message, { at });
  if (/number$|false$/.test(problem.expected) && /^(-?\d+(\.\d+)?|true|false)$/.test(node.value)) {
    return error(code, message, { at, next: 'Remove the quotes.' });
  }
  if (problem.expected !== `be ${TYPES.array}`)
    return error(code, message, { at, next: suggest(node.value, problem.choices ?? []) });
  return error(code, message, { at, next: `Write ${clip(JSON.stringify(toList(node.value, problem.path)), 200)}.` });
}

function toList(text: string, path: JsonPath): string[] {
  const isCommand = ['run', 'setup', 'command'].includes(String(path.at(-1))) || path.at(-2) === 'services';
  return isCommand ? splitCommand(text) : [text];
}

function nameValue(path: JsonPath): string {
  const last = path.at(-1);
  if (last === undefined) return 'The document';
  if (typeof last !== 'number') return JSON.stringify(clip(String(last), 60));
  return `Item ${last + 1}${path.length > 1 ? ` of ${nameValue(path.slice(0, -1)).replace(/^Item/, 'item')}` : ''}`;
}
