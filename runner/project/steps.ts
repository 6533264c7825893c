import { z } from 'zod';
import { collectErrors } from '../common/collect-errors.ts';
import type { Diagnostic } from '../common/diagnostic.ts';
import { error } from '../common/diagnostic.ts';
import { LIMITS } from '../common/limits.ts';
import { sandboxPathSchema } from '../common/path-schema.ts';
import { formatNumber, plural } from '../common/units.ts';
import { readDocument } from '../document/document.ts';
import type { JsonNode } from '../document/json-node.ts';
import { itemsOf, locate } from '../document/json-node.ts';
import { checkNode } from '../document/problems.ts';
import { reportTypo } from '../document/typos.ts';
import { programTextSchema } from '../schema/command.ts';
import type { Sample, Step } from './types.ts';

const CODE = 'invalid-scenario-samples';

const stepSchema = z
  .strictObject({
    shell: programTextSchema,
    skill: programTextSchema,
    read: sandboxPathSchema,
    write: sandboxPathSchema,
    tool: z.string().regex(/^mcp__.+__.+$/, 'Name a tool of task.mcp, as in "mcp__server__tool"'),
    input: z.record(z.string(), z.unknown()),
    answer: z.string().min(1),
  })
  .partial()
  .superRefine((step, context) => {
    if (Object.keys(step).length === (step.tool && step.input ? 2 : step.input ? 0 : 1) || context.issues.length > 0)
      return;
    const next = 'Write each as a step of its own, as in { "shell": "npm test" }.';
    reportTypo(context, [], {
      message: 'A step has exactly one of "shell", "skill", "read", "write", "tool" and "answer"',
      next,
    });
  });

const stepsSchema = z.array(z.union([programTextSchema.transform((shell) => ({ shell })), stepSchema]));

/** Reads a sample's `.steps.json`. A plain text in it is a shell command. */
export function readSteps(file: string, diagnostics: Diagnostic[]): Step[] {
  const document = collectErrors(diagnostics, () => readDocument(file));
  if (document && itemsOf(document).length > LIMITS.steps) {
    const message = `The sample has ${plural(itemsOf(document).length, 'step')}, and the limit is ${formatNumber(LIMITS.steps)}.`;
    diagnostics.push(
      error(CODE, message, { at: document.at, next: 'Join its shell commands, or leave some steps out.' }),
    );
    return [];
  }
  const checked = document && checkNode(stepsSchema, document, CODE);
  diagnostics.push(...(checked?.diagnostics ?? []));
  return (checked?.data ?? []).flatMap(({ input, ...step }: z.output<typeof stepSchema>, index) =>
    Object.entries(step).map(([action, value]) => ({
      action: action as Step['action'],
      value,
      input,
      at: locate(document as JsonNode, [index]),
    })),
  );
}

/** Steps that the scenario's conversation has no room for. */
export function checkTurns({ steps = [], answer }: Sample, turns: number): Diagnostic[] {
  const end = steps.filter(({ action }) => action === 'answer')[turns - 1];
  const extra = end && (steps[steps.indexOf(end) + 1] ?? (answer ? end : undefined));
  if (!extra) return [];
  const message =
    extra === end
      ? 'The sample has two final answers: this step, and its .answer.md.'
      : `This step comes after the answer that ends the scenario's last turn.`;
  return [error(CODE, message, { at: extra.at, next: 'Remove one, or add a turn to task.followUps.' })];
}
