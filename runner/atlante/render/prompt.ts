import { collectErrors } from '../../common/collect-errors.ts';
import { type Diagnostic, error, InputError, throwIfErrors } from '../../common/diagnostic.ts';
import {
  dropNulls,
  findNode,
  findText,
  type JsonNode,
  membersOf,
  omitKeys,
  toPlain,
} from '../../document/json-node.ts';
import { checkNode, describeProblems } from '../../document/problems.ts';
import { nativeIdSchema } from '../build/manifest-schema.ts';
import { valuesSchema } from '../schema.ts';
import { FIRST_PARTY } from '../sources/packages.ts';
import { READY_MADE } from '../sources/presets.ts';
import type { Library } from '../templates/library.ts';
import { expandSlots, resolveBinding } from './binding.ts';
import { readValues, substituteValues } from './values.ts';

const BINDING_KEYS = ['description', 'values', '$template', '$instance'];

export interface Identity {
  kind: 'agent' | 'skill';
  id: string;
}

export interface Prompt extends Identity {
  description: string;
  text: string;
  /** What the template was given. */
  input: unknown;
  /** Some of the wording is that of Trialbook's templates. */
  builtIn: boolean;
}

interface Setting {
  library: Library;
  shared: Map<string, string>;
  folderName: string;
}

/** Resolves, fills, checks and renders one agent or skill. Throws InputError with all of its mistakes. */
export function renderBinding(
  { kind, id }: Identity,
  binding: JsonNode,
  { library, shared, folderName }: Setting,
): Prompt {
  const faults = checkId(id, binding);
  const resolved = collectErrors(faults, () => {
    const { template, content } = resolveBinding(library, omitKeys(binding, [READY_MADE]));
    const chosen = template ?? library.load({ value: `${FIRST_PARTY}/${kind}`, at: binding.at });
    const own = findNode(content, ['values']);
    return { template: chosen, own, content: expandSlots(library, chosen, dropNulls(omitKeys(content, ['values']))) };
  });
  if (!resolved) throw new InputError(faults);
  const { template, own } = resolved;

  const values = new Map([...shared, ...readValues(own, folderName, faults)]);
  for (const [name, { value }] of membersOf(own)) if (value === null) values.delete(name);
  if (own && own.value !== null && !faults.some(({ code }) => code === 'non-string-value')) {
    faults.push(...checkNode(valuesSchema, dropNulls(own), 'invalid-resolved-input').diagnostics);
  }
  const content = substituteValues(resolved.content, values, faults);
  const description = findText(content, ['description']) ?? '';
  const node = omitKeys(content, ['description', 'template']);
  const input = toPlain(node);
  // The binding's own keys are as likely to be misspelt as the template's.
  const problems = template.check(input).map((problem) => {
    const isTopKey = problem.kind === 'unknown-key' && problem.path.length === 1;
    return isTopKey ? { ...problem, known: [...problem.known, ...BINDING_KEYS] } : problem;
  });
  if (description.trim() === '') problems.push({ path: ['description'], kind: 'value', expected: 'be some text' });
  faults.push(...describeProblems(problems, content, 'invalid-resolved-input'), ...checkReserved(content));
  throwIfErrors(faults);
  return { kind, id, description, text: template.render(input), input, builtIn: template.builtIn };
}

function checkId(id: string, binding: JsonNode): Diagnostic[] {
  if (nativeIdSchema.safeParse(id).success) return [];
  const message = `The id "${id}" must be at most 64 lower-case letters and digits, with single dashes between them.`;
  const fixed = (id.toLowerCase().match(/[a-z0-9]+/g) ?? ['name']).join('-').slice(0, 64).replace(/-$/, '');
  return [
    error('materialization-invalid-id', message, { at: binding.keyAt, next: `Rename it, for example to "${fixed}".` }),
  ];
}

function checkReserved(content: JsonNode): Diagnostic[] {
  const at = findNode(content, ['template'])?.keyAt;
  const next = 'Did you mean "$template"?';
  return at ? [error('invalid-resolved-input', 'A binding cannot have the key "template".', { at, next })] : [];
}
