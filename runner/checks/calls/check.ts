import { z } from 'zod';
import { clip } from '../../common/text.ts';
import type { Mistake } from '../definition.ts';
import { common, flags, negate } from '../keys.ts';
import { readRule } from './rules.ts';

const tool = z
  .union([z.string().min(1), z.array(z.string().min(1)).min(1)])
  .describe(
    "A host-neutral name such as shell, read, write or edit, the host's own, a rule such as Bash(git push:*), or a list",
  );
const matches = z
  .string()
  .min(1)
  .optional()
  .describe('A regular expression on each shell command, on the path or on the URL');
const which = z.enum(['first', 'last', 'each']).optional().describe('Which such call; with "each", every one must do');
const anchor = z.strictObject({ tool, matches, which }).optional();

/** In `after` and `before`: any call that changed a file. */
export const CHANGE = 'change';

/** Which call `after` and `before` mean unless they say. */
export const DEFAULT_WHICH = { after: 'last', before: 'first' } as const;

export const toolCheckSchema = z.strictObject({
  type: z.literal('tool-used'),
  ...common,
  tool,
  matches,
  inputMatches: z.string().min(1).optional().describe("A regular expression on the call's whole input"),
  flags,
  status: z.enum(['ok', 'error', 'denied']).optional().describe('Count only the calls that ended with this status'),
  min: z.int().min(0).optional().describe('The fewest calls: 1, or 0 when "max" is given'),
  max: z.int().min(0).optional().describe('The most calls'),
  after: anchor.describe('Count only what comes after the last such call. "change" is any that changed a file'),
  before: anchor.describe('Count only what comes before the first such call'),
  turn: z
    .int()
    .min(0)
    .optional()
    .describe('Count only the calls of this turn: 0 for the prompt, 1 for the first follow-up'),
  negate,
});

export type ToolCheck = z.output<typeof toolCheckSchema>;

export const ENDINGS = { ok: 'succeeded', error: 'failed', denied: 'was denied', unfinished: 'never finished' };

export function boundsOf({ min, max, negate }: ToolCheck): { min: number; max?: number } {
  return negate ? { min: 0, max: 0 } : { min: min ?? (max === undefined ? 1 : 0), max };
}

/** Any call of one tool. */
export function isPlain({ tool, ...rest }: ToolCheck): boolean {
  const isNeutral = (key: string): boolean => key in common || ['type', 'when', 'negate'].includes(key);
  return typeof tool === 'string' && readRule(tool).about === undefined && Object.keys(rest).every(isNeutral);
}

export function describeWanted(check: ToolCheck): string {
  return `${describeCalls(check)}${check.status ? ` that ${check.status === 'denied' ? 'the host denied' : ENDINGS[check.status]}` : ''}${check.turn === undefined ? '' : ` in turn ${check.turn}`}`;
}

export function listTools(check: ToolCheck): [keys: Mistake['keys'], text: string][] {
  const owners = [
    [[], check],
    [['after'], check.after],
    [['before'], check.before],
  ] as const;
  return owners.flatMap(([keys, owner]) =>
    [owner?.tool ?? []]
      .flat()
      .map((text, index): [Mistake['keys'], string] => [
        [...keys, 'tool', ...(Array.isArray(owner?.tool) ? [index] : [])],
        text,
      ]),
  );
}

/** Which calls a check is about. */
export interface CallFilter {
  tool: string | string[];
  matches?: string;
  inputMatches?: string;
  flags?: string;
}

/** As in "shell call matching /^npm test/". */
export function describeCalls({ tool, matches, inputMatches }: CallFilter): string {
  if (tool === CHANGE) return matches ? `change to a file matching /${clip(matches, 80)}/` : 'change to a file';
  const names = [tool]
    .flat()
    .map((name) => clip(name, 60))
    .join(' or ');
  const about = matches ? ` matching /${clip(matches, 80)}/` : '';
  return `${names} call${about}${inputMatches ? ` with /${clip(inputMatches, 80)}/ in its input` : ''}`;
}
