import { coverProject, listCoverage, type ProjectCoverage } from '../../authoring/rules.ts';
import { clip } from '../../common/text.ts';
import { formatList } from '../../common/units.ts';
import { loadProject } from '../../project/load.ts';
import { type CoveredStatement, countStatements, type Rule } from '../../rules/coverage.ts';
import { describeCoverage, describeRule, RULE_WORDS } from '../../rules/words.ts';
import type { ObservedRule } from '../../schema/sessions.ts';
import { readRules } from '../../sessions/audit.ts';
import { quoteRule } from '../../wording/cause.ts';
import { describeRate } from '../../wording/sessions.ts';
import { keepHeapSmall } from '../heap.ts';
import { drawScripted, joinSections } from '../output/draw.ts';
import { observeSessions } from '../past-sessions.ts';
import { formatTable, inform, type Line, print, printDiagnostics, printJson, styled } from '../terminal.ts';

/** By a rule's name. */
type Observations = Map<string, ObservedRule>;

const STYLES = { broken: 'red', kept: 'green', 'never-applied': 'yellow', untested: 'dim' } as const;

/** Exits 0 whatever it finds: it explains, and does not judge. */
export async function run(path: string | undefined, flags: { json?: boolean }): Promise<number> {
  const project = await loadProject(path);
  const coverage = await coverProject(project);
  keepHeapSmall();
  const past = readRules(project).size > 0 ? await observeSessions(project) : undefined;
  const observed: Observations = new Map(past?.sessions ? past.rules.map((rule) => [rule.name, rule]) : []);
  const { files, rules, state, warnings } = coverage;
  const notice = drawScripted({ scripted: Boolean(state?.scripted) });
  printDiagnostics(warnings);
  if (flags.json) {
    const list = listCoverage(coverage);
    const count = ({ applied, kept, unknown }: ObservedRule): object => ({ sessions: { applied, kept, unknown } });
    const withPast = list.rules.map((rule) => ({
      ...rule,
      ...(observed.has(rule.name) && count(observed.get(rule.name) as ObservedRule)),
    }));
    printJson({ ...list, rules: withPast });
    inform(...notice);
    return 0;
  }
  const placed = new Set(files.flatMap(({ statements }) => statements.flatMap((statement) => statement.rules)));
  const others = rules.filter((rule) => !placed.has(rule) || rule.stale);
  const sections = [
    [styled('bold', `${describeCoverage(countStatements(files))}.`), ...describeOrigin(coverage), ...notice],
    ...files.flatMap(({ path: file, statements }) =>
      statements.length > 0
        ? [
            [
              styled('bold', file),
              ...formatTable(
                statements.flatMap((one) => formatStatement(one, observed)),
                [0],
              ),
            ],
          ]
        : [],
    ),
    others.length > 0
      ? [
          styled('bold', 'Rules that quote no statement'),
          ...formatTable(others.map((one) => formatRule(one, observed))),
        ]
      : [],
    placed.size === 0
      ? [[styled('dim', 'next: '), 'Give a check a "name", and a "source" that quotes a statement.']]
      : [],
  ];
  for (const line of joinSections(sections)) print(line);
  return 0;
}

function describeOrigin({ state, rules, hasChanged, outdated }: ProjectCoverage): Line[] {
  if (rules.length === 0) return [];
  if (!state) return ['No trial has run yet.'];
  return [
    styled('dim', `From each scenario's latest run on ${state.host}, model ${state.model}.`),
    ...(outdated.length > 0
      ? [
          styled(
            'yellow',
            `Trials that had another check, or other words, are not counted for ${formatList(outdated.map(quoteRule))}. Run eval or regrade.`,
          ),
        ]
      : []),
    ...(hasChanged ? [styled('yellow', 'The instructions have changed since some of those trials.')] : []),
  ];
}

function formatStatement({ line, state, text, rules }: CoveredStatement, observed: Observations): Line[][] {
  const words = clip(text.replace(/\s+/g, ' '), 90);
  return [
    [styled('dim', `  ${line}`), styled(STYLES[state], RULE_WORDS[state]), words],
    ...rules.map((rule) => [
      '',
      '',
      styled('dim', `  ${clip(rule.name, 60)}: ${describeRule(rule)}${describePast(rule, observed)}`),
    ]),
  ];
}

function formatRule(rule: Rule, observed: Observations): Line[] {
  const note = rule.stale ? styled('yellow', 'stale') : styled('dim', rule.source ? '' : 'no source');
  return [
    `  ${clip(rule.name, 60)}`,
    styled(STYLES[rule.state], describeRule(rule) + describePast(rule, observed)),
    note,
  ];
}

function describePast({ name }: Rule, observed: Observations): string {
  const rule = observed.get(name);
  return rule ? `; in past sessions, ${describeRate(rule)}` : '';
}
