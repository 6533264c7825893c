import { compareText } from '../common/text.ts';
import type { Observed, ObservedRule, SessionsReport } from '../schema/sessions.ts';
import { sum } from '../stats/interval.ts';
import type { Audit } from './audit.ts';
import type { RuleVerdict } from './decide.ts';
import type { SessionGrade } from './grade.ts';

const MOST_EXAMPLES = 10;

/** `skills` are the names of the project's own. */
export function reportSessions({ graded, grader, isForeign }: Audit, skills: string[]): SessionsReport {
  const grades = graded.map(({ grade }) => grade);
  const loaded = countEach(grades.flatMap((grade) => grade.skills));
  const skipped = Map.groupBy(
    grades.flatMap((grade) => Object.entries(grade.skipped)),
    ([type]) => type,
  );
  return {
    sessions: grades.length,
    hosts: Object.fromEntries(countEach(grades.map(({ host }) => host))),
    isForeign,
    rules: [...grader.rules.keys()].map((name, at) => observeRule(name, at, grades)),
    skills: [...new Set([...loaded.keys(), ...skills.toSorted(compareText)])].map((name) => ({
      name,
      loaded: loaded.get(name) ?? 0,
    })),
    skipped: Object.fromEntries([...skipped].map(([type, counts]) => [type, sum(counts.map(([, count]) => count))])),
  };
}

function observeRule(name: string, at: number, grades: SessionGrade[]): ObservedRule {
  const all = grades.flatMap(({ id, startedAt, rules }) => (rules[at] ? { ...rules[at], id, startedAt } : []));
  const given = all.filter(({ wasGiven }) => wasGiven !== false);
  const unknown = given.filter(({ verdict }) => verdict === 'unknown');
  const occasions = given.flatMap((one) => one.occasions ?? []);
  const breaches = given.flatMap(({ id, startedAt, breach }) =>
    breach ? { session: id, startedAt: new Date(startedAt).toISOString(), ...breach } : [],
  );
  return {
    name,
    ...observe(given.map(({ verdict }) => verdict)),
    unknown: unknown.length,
    causes: [...countEach(unknown.map(({ cause = '' }) => cause)).keys()].slice(0, 3),
    withoutWords: observe(all.flatMap(({ wasGiven, verdict }) => (wasGiven === false ? verdict : []))),
    beforeCompaction: observe(given.map(({ before }) => before)),
    afterCompaction: observe(given.map(({ after }) => after)),
    ...(occasions.length > 0 && {
      occasions: {
        applied: sum(occasions.map(({ applied }) => applied)),
        kept: sum(occasions.map(({ kept }) => kept)),
      },
    }),
    examples: breaches.sort((a, b) => b.times - a.times).slice(0, MOST_EXAMPLES),
  };
}

function observe(verdicts: (RuleVerdict | undefined)[]): Observed {
  const count = (wanted: RuleVerdict): number => verdicts.filter((verdict) => verdict === wanted).length;
  return { applied: count('kept') + count('broken'), kept: count('kept') };
}

/** The commonest first. */
function countEach(names: string[]): Map<string, number> {
  const counts = [...Map.groupBy(names, (name) => name)].map(([name, { length }]) => [name, length] as const);
  return new Map(counts.sort((a, b) => b[1] - a[1]));
}
