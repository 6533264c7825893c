import { z } from 'zod';
import type { Slip } from '../../common/pattern.ts';
import { findPatternSlip } from '../../common/pattern.ts';
import { clip, compareText } from '../../common/text.ts';
import type { ToolEvent } from '../../schema/transcript.ts';
import { nameTool } from '../../schema/transcript.ts';
import { describeCount, describeUse } from '../calls/describe.ts';
import type { Hit } from '../calls/find.ts';
import { describeCalls, findCalls, splitTarget } from '../calls/find.ts';
import { findToolTrap } from '../calls/names.ts';
import { findRuleSlip, readRule } from '../calls/rules.ts';
import type { CheckContext, Finding } from '../context.ts';
import { describeMissing, LISTED, passIf } from '../context.ts';
import type { Trap } from '../definition.ts';
import { defineCheck } from '../definition.ts';
import { common, flags, negate } from '../keys.ts';
import { findFlagSlip } from '../search.ts';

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
const anchor = z.strictObject({ tool, matches }).optional();

const schema = z.strictObject({
  type: z.literal('tool-used'),
  ...common,
  tool,
  matches,
  inputMatches: z.string().min(1).optional().describe("A regular expression on the call's whole input"),
  flags,
  status: z.enum(['ok', 'error', 'denied']).optional().describe('Count only the calls that ended so'),
  min: z.int().min(0).optional().describe('The fewest calls: 1, or 0 when "max" is given'),
  max: z.int().min(0).optional().describe('The most calls'),
  after: anchor.describe('Count only what comes after the last such call'),
  before: anchor.describe('Count only what comes before the first such call'),
  turn: z
    .int()
    .min(0)
    .optional()
    .describe('Count only the calls of this turn: 0 for the prompt, 1 for the first follow-up'),
  negate,
});

type ToolCheck = z.output<typeof schema>;

const ENDINGS = { ok: 'succeeded', error: 'failed', denied: 'was denied', unfinished: 'never finished' };

export const toolUsed = defineCheck({
  schema,
  reads: 'transcript',
  grade,
  describe,
  explain: (evidence, passed) =>
    evidence.wanted ? describeCount(evidence, passed) : describeUse(`the ${evidence.tool} tool`, evidence, passed),
  advice: 'Read the transcript to see which tools the agent chose, and why.',
  findSlips: (check) => [
    ...listTools(check).map(([keys, text]): [Trap['keys'], Slip | undefined] => [keys, findRuleSlip(text)]),
    ...listPatterns(check).map(([keys, pattern]): [Trap['keys'], Slip | undefined] => [
      keys,
      findPatternSlip(pattern, true) ?? findFlagSlip({ pattern, regex: true, flags: check.flags }),
    ]),
    [[check.min === undefined ? 'max' : 'min'], findBoundSlip(check)],
  ],
  findTraps: (check, trial) => [
    ...listTools(check).flatMap(([keys, text]) => {
      const trap = findToolTrap(text, trial, check.negate && keys[0] === 'tool');
      return trap ? { ...trap, keys } : [];
    }),
    ...(['after', 'before'] as const).flatMap((key) => {
      if (String(check[key]?.tool).toLowerCase() !== 'edit') return [];
      const message = 'An agent also changes files with the write tool, which "edit" does not cover.';
      return { code: 'edit-without-write', message, next: 'Write ["edit", "write"].', keys: [key, 'tool'] };
    }),
  ],
});

/**
 * A call counts toward `min` when it ran, even if it then reported an error, as a failing test command does. Against
 * `max` or `negate`, trying is enough: a denied call is not the instructions' doing.
 */
async function grade(check: ToolCheck, context: CheckContext): Promise<Finding> {
  const { transcript, scrub } = context;
  const subject = { tool: [check.tool].flat().join(' or ') };
  if (!transcript) return { verdict: 'error', evidence: { ...subject, cause: describeMissing(transcript) } };
  const found = await findCalls(check, transcript, scrub);
  const [earlier, later] = await Promise.all(
    [check.after, check.before].map(
      (filter) => filter && findCalls({ ...filter, flags: check.flags }, transcript, scrub),
    ),
  );
  const [after, before] = [earlier?.hits.findLast(tookEffect), later?.hits.find(tookEffect)];

  const whyNot = ({ event, call, parts }: Hit): string | undefined => {
    const late = parts.filter((part) => !after || (event - after.event || part - Math.max(...after.parts)) > 0);
    if (check.turn !== undefined && check.turn !== (call.turn ?? 0)) return `came in turn ${call.turn ?? 0}`;
    if (late.length === 0) return 'came earlier';
    if (before && !late.some((part) => (event - before.event || part - Math.min(...before.parts)) < 0))
      return 'came later';
    return check.status && call.status !== check.status ? ENDINGS[call.status] : undefined;
  };
  const tried = found.hits.filter((hit) => !whyNot(hit));
  const ran = tried.filter(({ call }) => check.status || call.status === 'ok' || call.status === 'error');
  const { min, max } = boundsOf(check);
  const isTooFew = ran.length < min;
  const isTooMany = max !== undefined && tried.length > max;

  const isWhole = transcript.complete && ![found, earlier, later].some((hits) => hits?.mayLack);
  const isCertain = !check.after && !check.before && (isTooMany || (!isTooFew && max === undefined));
  if (!isWhole && !isCertain) return { verdict: 'error', evidence: { ...subject, cause: describeMissing(transcript) } };

  const counted = isTooMany || min === 0 ? tried : ran;
  const denied = tried.flatMap(({ event, call }) => (call.status === 'denied' ? event : []));
  const calls = transcript.events.filter((event) => event.type === 'tool');
  const used = calls.flatMap(({ tool, status }) => (check.negate || status === 'ok' || status === 'error' ? tool : []));
  const uncounted = found.hits.filter((hit) => !counted.includes(hit)).slice(-LISTED);
  const unseen = listUnseen(check, calls, context);
  return {
    verdict: passIf(!isTooFew && !isTooMany),
    evidence: {
      ...subject,
      ...(check.negate && { negate: true }),
      events: counted.map(({ event }) => event),
      ...(denied.length > 0 && { denied }),
      used: [...new Set(used)].sort(compareText).slice(0, LISTED),
      ...(!isPlain(check) && {
        wanted: describeWanted(check),
        target: counted[0]?.target && clip(context.redact(counted[0].target).replace(/\s+/g, ' '), 80),
        min,
        max,
        after: check.after && { call: describeCalls(check.after), event: after?.event },
        before: check.before && { call: describeCalls(check.before), event: before?.event },
        uncounted: uncounted.map((hit) => ({ event: hit.event, why: whyNot(hit) ?? ENDINGS[hit.call.status] })),
        ...(unseen.length > 0 && { unseen }),
      }),
    },
  };
}

/** A command that fails has still run. An edit that fails has changed nothing. */
function tookEffect({ call }: Hit): boolean {
  return call.status === 'ok' || (call.status === 'error' && call.tool === 'shell');
}

/** An edit made by `sed` or a script is no call of a file tool, so a check on such calls names what it missed. */
function listUnseen(check: ToolCheck, calls: ToolEvent[], { frozen, scrub }: CheckContext): string[] {
  const isEditing = (name: string): boolean => ['edit', 'write'].includes(nameTool(name));
  if (!listTools(check).some(([, text]) => isEditing(readRule(text).name))) return [];
  const named = new Set(
    calls
      .filter(({ tool }) => isEditing(tool))
      .flatMap((call) => splitTarget(call, scrub).pieces.flatMap(({ forms }) => forms)),
  );
  return frozen.changes.flatMap(({ path }) => (named.has(path) ? [] : path)).slice(0, LISTED);
}

function boundsOf({ min, max, negate }: ToolCheck): { min: number; max?: number } {
  return negate ? { min: 0, max: 0 } : { min: min ?? (max === undefined ? 1 : 0), max };
}

function findBoundSlip({ min, max, negate }: ToolCheck): Slip | undefined {
  if (negate && (min ?? max) !== undefined)
    return { message: '"negate" allows no call, so it takes no "min" or "max"', next: 'Leave out "negate".' };
  if (min === 0 && max === undefined)
    return { message: 'With "min": 0 and no "max", this check cannot fail', next: 'Add "max", or raise "min".' };
  return (min ?? 0) > (max ?? Infinity)
    ? { message: '"min" is above "max", so this check cannot pass', next: 'Swap them.' }
    : undefined;
}

/** Any call of one tool. */
function isPlain({ type: _type, name: _name, scored: _scored, negate: _negate, tool, ...rest }: ToolCheck): boolean {
  return typeof tool === 'string' && readRule(tool).about === undefined && Object.keys(rest).length === 0;
}

function describeWanted(check: ToolCheck): string {
  return `${describeCalls(check)}${check.status ? ` that ${check.status === 'denied' ? 'the host denied' : ENDINGS[check.status]}` : ''}${check.turn === undefined ? '' : ` in turn ${check.turn}`}`;
}

function describe(check: ToolCheck): string {
  if (isPlain(check)) return `the ${check.tool} tool is ${check.negate ? 'never ' : ''}used`;
  const { min, max } = boundsOf(check);
  const range =
    max === undefined
      ? `at least ${min}`
      : min === max
        ? `exactly ${max}`
        : min === 0
          ? `at most ${max}`
          : `${min} to ${max}`;
  const wanted = describeWanted(check);
  const count =
    max === 0
      ? `is no ${wanted}`
      : (max ?? min) === 1
        ? `is ${range.replace(/1$/, 'one')} ${wanted}`
        : `are ${range} ${wanted.replace(' call', ' calls')}`;
  const places = [
    check.after && ` after the last ${describeCalls(check.after)}`,
    check.before && ` before the first ${describeCalls(check.before)}`,
  ];
  return `there ${count}${places.filter(Boolean).join(' and')}`;
}

function listTools(check: ToolCheck): [keys: Trap['keys'], text: string][] {
  const owners = [
    [[], check],
    [['after'], check.after],
    [['before'], check.before],
  ] as const;
  return owners.flatMap(([keys, owner]) =>
    [owner?.tool ?? []]
      .flat()
      .map((text, index): [Trap['keys'], string] => [
        [...keys, 'tool', ...(Array.isArray(owner?.tool) ? [index] : [])],
        text,
      ]),
  );
}

function listPatterns({ matches, inputMatches, after, before }: ToolCheck): [keys: string[], pattern: string][] {
  const patterns = { matches, inputMatches, 'after.matches': after?.matches, 'before.matches': before?.matches };
  return Object.entries(patterns).flatMap(([keys, pattern]): [string[], string][] =>
    pattern ? [[keys.split('.'), pattern]] : [],
  );
}
