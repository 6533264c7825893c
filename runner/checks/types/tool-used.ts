import type { Typo } from '../../common/pattern.ts';
import { findPatternTypo } from '../../common/pattern.ts';
import type { ToolCheck } from '../calls/check.ts';
import {
  boundsOf,
  CHANGE,
  DEFAULT_WHICH,
  describeCalls,
  describeWanted,
  isPlain,
  listTools,
  toolCheckSchema,
} from '../calls/check.ts';
import { describeCount, describeUse } from '../calls/describe.ts';
import { findToolMistake } from '../calls/names.ts';
import { findRuleTypo, readRule } from '../calls/rules.ts';
import type { Mistake, TrialOutline } from '../definition.ts';
import { defineCheck } from '../definition.ts';
import { findFlagTypo } from '../search.ts';

const CHANGE_AS_TOOL: Typo = {
  message: '"change" names no tool, and works only in "after" and "before"',
  next: 'For what may change, use a diff-allowlist or a diff-size check.',
};

const EACH_TWICE: Typo = { message: 'Only one of "after" and "before" can be "each"', next: 'Leave out one "which".' };

export const toolUsed = defineCheck({
  schema: toolCheckSchema,
  since: '0.2',
  reads: 'transcript',
  // The shell parser is slow to load, and most commands never need it.
  grade: async (check, context) => (await import('../calls/grade.ts')).gradeCalls(check, context),
  describe,
  explain: (evidence, passed) =>
    evidence.wanted ? describeCount(evidence, passed) : describeUse(`the ${evidence.tool} tool`, evidence, passed),
  advice: 'Read the transcript to see which tools the agent chose, and why.',
  findTypos: (check) => [
    ...listTools(check).map(([keys, text]): [Mistake['keys'], Typo | undefined] => [keys, findRuleTypo(text)]),
    ...listPatterns(check).map(([keys, pattern]): [Mistake['keys'], Typo | undefined] => [
      keys,
      findPatternTypo(pattern, true) ?? findFlagTypo({ pattern, regex: true, flags: check.flags }),
    ]),
    [[check.min === undefined ? 'max' : 'min'], findBoundTypo(check)],
    [['tool'], [check.tool].flat().includes(CHANGE) ? CHANGE_AS_TOOL : undefined],
    [['before', 'which'], check.after?.which === 'each' && check.before?.which === 'each' ? EACH_TWICE : undefined],
  ],
  findMistakes: (check, trial) => [
    ...listTools(check).flatMap(([keys, text]) => {
      const mistake = findToolMistake(text, trial, check.negate && keys[0] === 'tool');
      return mistake ? { ...mistake, keys } : [];
    }),
    ...findLackedTools(check, trial),
    ...(['after', 'before'] as const).flatMap((key) => {
      if (String(check[key]?.tool).toLowerCase() !== 'edit') return [];
      const message = 'An agent also changes files with the write tool and the shell, which "edit" does not cover.';
      return { code: 'edit-without-write', message, next: 'Write "change".', keys: [key, 'tool'] };
    }),
  ],
});

/** On a host with none of the tools that it names, a check could not pass, or could not fail. */
export function findLackedTools(check: ToolCheck, { lacks }: Pick<TrialOutline, 'lacks'>): Mistake[] {
  const groups = Map.groupBy(listTools(check), ([[owner]]) => owner);
  return [...groups.values()].flatMap((tools): Mistake[] => {
    const remedies = tools.map(([, text]) =>
      new Map(Object.entries(lacks?.tools ?? {})).get(readRule(text).name.toLowerCase()),
    );
    const [[keys, text] = [[], '']] = tools;
    if (remedies.includes(undefined)) return [];
    return [
      {
        code: 'host-cannot',
        message: `${lacks?.host} has no ${readRule(text).name} tool.`,
        next: remedies[0] ?? '',
        keys,
        refused: true,
      },
    ];
  });
}

function findBoundTypo({ min, max, negate }: ToolCheck): Typo | undefined {
  if (negate && (min ?? max) !== undefined)
    return { message: '"negate" allows no call, so it takes no "min" or "max"', next: 'Leave out "negate".' };
  if (min === 0 && max === undefined)
    return { message: 'With "min": 0 and no "max", this check cannot fail', next: 'Add "max", or raise "min".' };
  return (min ?? 0) > (max ?? Infinity)
    ? { message: '"min" is above "max", so this check cannot pass', next: 'Swap them.' }
    : undefined;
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
  const places = (['after', 'before'] as const).map((side) => {
    const which = check[side]?.which ?? DEFAULT_WHICH[side];
    return check[side] && ` ${side} ${which === 'each' ? which : `the ${which}`} ${describeCalls(check[side])}`;
  });
  return `there ${count}${places.filter(Boolean).join(' and')}`;
}

function listPatterns({ matches, inputMatches, after, before }: ToolCheck): [keys: string[], pattern: string][] {
  const patterns = { matches, inputMatches, 'after.matches': after?.matches, 'before.matches': before?.matches };
  return Object.entries(patterns).flatMap(([keys, pattern]): [string[], string][] =>
    pattern ? [[keys.split('.'), pattern]] : [],
  );
}
