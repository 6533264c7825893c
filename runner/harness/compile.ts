import { basename } from 'node:path';
import { attempt, dropRepeats } from '../project/attempt.ts';
import { FIRST_PARTY } from '../project/packages.ts';
import { INSTALL_FIRST_PARTY, READY_MADE } from '../project/presets.ts';
import type { Sources } from '../project/types.ts';
import { valuesSchema } from '../schema/atlante.ts';
import { type Diagnostic, error, InputError, throwIfErrors, warning } from '../schema/diagnostic.ts';
import { dropNulls, findNode, findText, type JsonNode, membersOf, omitKeys, toPlain } from '../schema/json-node.ts';
import { nativeIdSchema } from '../schema/manifest.ts';
import { checkNode, describeProblems } from '../schema/problems.ts';
import { compareText } from '../schema/text.ts';
import { expandSlots, READY_MADE_ABSENT, resolveBinding } from './binding.ts';
import { Library } from './templates/library.ts';
import { readValues, substituteValues } from './values.ts';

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

export interface Compiled {
  prompts: Prompt[];
  /** What only the real `@atlante/pack` can render. With a `fault`, it is an error unless it is built already. */
  absent: (Identity & { fault?: Diagnostic })[];
  failed: (Identity & { faults: Diagnostic[] })[];
  /** All that is wrong, the faults of `failed` included. */
  diagnostics: Diagnostic[];
}

/** Renders every agent and skill. As in Atlante, `{{sys.cwd.basename}}` is the working directory's name. */
export function compile(sources: Sources, folderName = basename(process.cwd())): Compiled {
  const library = new Library(sources.resolver);
  const compiled: Compiled = { prompts: [], absent: [], failed: [], diagnostics: [] };
  // A value that is not text is already refused with the document that holds it.
  const unused: Diagnostic[] = [];
  const values = findNode(sources.document, ['values']);
  const shared = readValues(values, folderName, unused);
  compiled.diagnostics.push(...unused.filter(({ code }) => code !== 'non-string-value'));

  for (const kind of ['agent', 'skill'] as const) {
    const bindings = [...membersOf(findNode(sources.document, [`${kind}s`]))].sort(([a], [b]) => compareText(a, b));
    for (const [id, binding] of bindings) {
      if (typeof binding.value !== 'string' && !(binding.value instanceof Map)) continue;
      const faults: Diagnostic[] = [];
      if (isReadyMade(binding)) {
        compiled.absent.push({ kind, id, fault: describeOverlay(kind, id, binding) });
        continue;
      }
      const prompt = attempt(faults, () => renderBinding({ kind, id }, binding, { library, shared, folderName }));
      if (prompt) compiled.prompts.push(prompt);
      else if (faults[0]?.code === READY_MADE_ABSENT) compiled.absent.push({ kind, id, fault: faults[0] });
      else compiled.failed.push({ kind, id, faults });
    }
  }
  compiled.diagnostics = dropRepeats([...compiled.diagnostics, ...compiled.failed.flatMap(({ faults }) => faults)]);
  return compiled;
}

interface Setting {
  library: Library;
  shared: Map<string, string>;
  folderName: string;
}

function renderBinding({ kind, id }: Identity, binding: JsonNode, { library, shared, folderName }: Setting): Prompt {
  const faults = checkId(id, binding);
  const resolved = attempt(faults, () => {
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

const BINDING_KEYS = ['description', 'values', '$template', '$instance'];

function checkId(id: string, binding: JsonNode): Diagnostic[] {
  if (nativeIdSchema.safeParse(id).success) return [];
  const message = `The id "${id}" must be at most 64 lower-case letters and digits, with single dashes between them.`;
  const fixed = (id.toLowerCase().match(/[a-z0-9]+/g) ?? ['name']).join('-').slice(0, 64).replace(/-$/, '');
  return [error('materialization-invalid-id', message, { at: binding.keyAt, next: `Rename it, as to "${fixed}".` })];
}

function checkReserved(content: JsonNode): Diagnostic[] {
  const at = findNode(content, ['template'])?.keyAt;
  const next = 'Did you mean "$template"?';
  return at ? [error('invalid-resolved-input', 'A binding cannot have the key "template".', { at, next })] : [];
}

/** Whether a binding is one of the absent ready-made ones, or only adjusts one, rather than standing by itself. */
function isReadyMade(binding: JsonNode): boolean {
  const has = (key: string): boolean => (findNode(binding, [key])?.value ?? null) !== null;
  const standsAlone = has('$template') || has('$instance') || (has('description') && CONTENT_KEYS.some(has));
  return has(READY_MADE) && !standsAlone;
}

const CONTENT_KEYS = ['identity', 'mission', 'sections'];

function describeOverlay(kind: string, id: string, binding: JsonNode): Diagnostic | undefined {
  if (membersOf(binding).size === 1) return undefined;
  const message = `This adjusts the ready-made ${kind} "${id}", which is absent, so a build cannot apply it.`;
  return warning(READY_MADE_ABSENT, message, { at: binding.keyAt, next: INSTALL_FIRST_PARTY });
}
