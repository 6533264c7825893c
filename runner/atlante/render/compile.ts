import { basename } from 'node:path';
import { collectErrors, dropRepeats } from '../../common/collect-errors.ts';
import { type Diagnostic, error, InputError, warning } from '../../common/diagnostic.ts';
import { LIMITS } from '../../common/limits.ts';
import { compareText } from '../../common/text.ts';
import { findNode, type JsonNode, membersOf } from '../../document/json-node.ts';
import { INSTALL_FIRST_PARTY, READY_MADE } from '../sources/presets.ts';
import type { Sources } from '../sources/sources.ts';
import { startDeadline } from '../templates/deadline.ts';
import { Library } from '../templates/library.ts';
import { READY_MADE_ABSENT } from './binding.ts';
import { type Identity, type Prompt, renderBinding } from './prompt.ts';
import { readValues } from './values.ts';

const LIMIT_MS = 20_000;
const CONTENT_KEYS = ['identity', 'mission', 'sections'];

export interface Compiled {
  prompts: Prompt[];
  /** What only the real `@atlante/pack` can render. With a `fault`, it is an error unless it is built already. */
  absent: (Identity & { fault?: Diagnostic })[];
  failed: (Identity & { faults: Diagnostic[] })[];
  /** All that is wrong, the faults of `failed` included. */
  diagnostics: Diagnostic[];
}

/** Renders every agent and skill. As in Atlante, `{{sys.cwd.basename}}` is the working directory's name. */
export function compile(sources: Sources, folderName = basename(process.cwd()), limitMs = LIMIT_MS): Compiled {
  const library = new Library(sources.resolver);
  const compiled: Compiled = { prompts: [], absent: [], failed: [], diagnostics: [] };
  // A value that is not text is already refused with the document that holds it.
  const valueFaults: Diagnostic[] = [];
  const shared = readValues(findNode(sources.document, ['values']), folderName, valueFaults);
  compiled.diagnostics.push(...valueFaults.filter(({ code }) => code !== 'non-string-value'));
  const withinDeadline = startDeadline(limitMs);
  let length = 0;
  const render = (identity: Identity, binding: JsonNode): Prompt => {
    const { at } = binding;
    const prompt = withinDeadline(at, () => renderBinding(identity, binding, { library, shared, folderName }));
    length += prompt.text.length + prompt.description.length;
    if (length <= LIMITS.harnessBytes) return prompt;
    const message = `The prompts are over the limit of ${LIMITS.harnessBytes / 2 ** 20} MiB in all.`;
    throw new InputError(error('template-render-failed', message, { at, next: 'Use fewer or shorter ones.' }));
  };

  for (const kind of ['agent', 'skill'] as const) {
    const bindings = [...membersOf(findNode(sources.document, [`${kind}s`]))].sort(([a], [b]) => compareText(a, b));
    for (const [id, binding] of bindings) {
      if (typeof binding.value !== 'string' && !(binding.value instanceof Map)) continue;
      const faults: Diagnostic[] = [];
      if (isReadyMade(binding)) {
        compiled.absent.push({ kind, id, fault: describeOverlay(kind, id, binding) });
        continue;
      }
      const prompt = collectErrors(faults, () => render({ kind, id }, binding));
      if (prompt) compiled.prompts.push(prompt);
      else if (faults[0]?.code === READY_MADE_ABSENT) compiled.absent.push({ kind, id, fault: faults[0] });
      else compiled.failed.push({ kind, id, faults });
    }
  }
  compiled.diagnostics = dropRepeats([
    ...compiled.diagnostics,
    ...library.warnings,
    ...compiled.failed.flatMap(({ faults }) => faults),
  ]);
  return compiled;
}

/** Whether a binding is one of the absent ready-made ones, or only adjusts one, rather than standing by itself. */
function isReadyMade(binding: JsonNode): boolean {
  const has = (key: string): boolean => (findNode(binding, [key])?.value ?? null) !== null;
  const standsAlone = has('$template') || has('$instance') || (has('description') && CONTENT_KEYS.some(has));
  return has(READY_MADE) && !standsAlone;
}

function describeOverlay(kind: string, id: string, binding: JsonNode): Diagnostic | undefined {
  if (membersOf(binding).size === 1) return undefined;
  const message = `This adjusts the ready-made ${kind} "${id}", which is absent, so a build cannot apply it.`;
  return warning(READY_MADE_ABSENT, message, { at: binding.keyAt, next: INSTALL_FIRST_PARTY });
}
