// What a case of skill-creator asserts, in the spellings that public suites use.
import { checkSchema } from '../../checks/registry.ts';
import { type Fields, fields, string } from '../../common/json.ts';
import { readNumber } from './graders.ts';
import type { CheckInput } from './source.ts';

export const OUTCOME = ['expected_output', 'ground_truth'];
const WANTED = ['expectations', 'assertions', 'expected_behavior', 'criteria', 'rubric', 'must', 'must_have'];
const FORBIDDEN = ['must_not', 'must_not_have', 'should_not'];
export const CRITERIA = [...WANTED, ...FORBIDDEN];

/** By its name, a key that says what must hold. */
export const ASSERTS = /expect|must|should|assert|forbid|criteri|accept|check|valid|verif/i;

/** What an assertion has besides its statement, and that says nothing more of it. */
const LABELS = ['id', 'name', 'text', 'description', 'weight', 'reason', 'critical'];

/** Keys that may hold a sentence, though not one that must be true. */
const NO_STATEMENT = ['id', 'reason', 'pattern', 'phrase', 'value', 'path', 'command'];

const OWN_TEST = "\nIts author's test of that: ";

/** The checks of a case, how many of its assertions could not be carried over, and whether a judge stands in for a test. */
export function convertCriteria(item: Fields): { checks: CheckInput[]; lost: number; isLoosened: boolean } {
  const written = CRITERIA.flatMap((key) =>
    [item[key] ?? []].flat().map((entry) => convert(entry, FORBIDDEN.includes(key))),
  );
  const checks = written.flatMap((check) => check ?? []);
  const outcome = OUTCOME.map((key) => string(item[key])?.trim()).find(Boolean);
  // What is forbidden does not say what success is.
  const needsOutcome = WANTED.every((key) => [item[key] ?? []].flat().every((entry) => !convert(entry, false)));
  const whole = needsOutcome && outcome ? [judge(`The work fits this description of success: ${outcome}`)] : [];
  const isLoosened = checks.some((check) => check.type === 'judge' && check.criterion.includes(OWN_TEST));
  return { checks: [...whole, ...checks], lost: written.length - checks.length, isLoosened };
}

function convert(entry: unknown, isForbidden: boolean): CheckInput | undefined {
  const own = fields(entry);
  // Suites have many words for an assertion's statement, so any sentence will do.
  const sentences = Object.entries(own).flatMap(([key, value]) =>
    !NO_STATEMENT.includes(key) && /\S\s+\S/.test(string(value) ?? '') ? value : [],
  );
  const text = [entry, own.text, own.description, ...sentences].map((value) => string(value)?.trim()).find(Boolean);
  const weight = readNumber(own.weight) ?? 1;
  const share = weight === 0 ? { scored: false } : weight !== 1 && { weight };
  const pattern =
    own.type === 'contains_phrase' ? own.phrase : own.type === 'contains_pattern' ? own.pattern : undefined;
  const search = {
    type: 'answer-contains',
    name: text,
    pattern,
    regex: own.type === 'contains_pattern',
    ...(isForbidden && { negate: true }),
    ...share,
  };
  if (checkSchema.safeParse(search).success) return search as CheckInput;
  if (!text) return undefined;
  // The judge is told whatever else the assertion says, such as a path or a pattern.
  const details = Object.entries(own).filter(([key, value]) => !LABELS.includes(key) && string(value)?.trim() !== text);
  const more = details.some(([key]) => key !== 'type') ? OWN_TEST + JSON.stringify(Object.fromEntries(details)) : '';
  return { ...judge(`${isForbidden ? 'The agent does not do this: ' : ''}${text}${more}`), ...share };
}

function judge(criterion: string): CheckInput {
  return { type: 'judge', criterion, on: ['answer', 'diff', 'transcript'] };
}
