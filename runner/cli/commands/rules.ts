import { coverProject, listCoverage, type ProjectCoverage } from '../../authoring/rules.ts';
import { clip } from '../../common/text.ts';
import { formatList } from '../../common/units.ts';
import { type CoveredStatement, countStatements, type Rule } from '../../rules/coverage.ts';
import { describeCoverage, describeRule, RULE_WORDS } from '../../rules/words.ts';
import { quoteRule } from '../../wording/cause.ts';
import { drawScripted, joinSections } from '../output/draw.ts';
import { formatTable, inform, type Line, print, printDiagnostics, printJson, styled } from '../terminal.ts';

const STYLES = { broken: 'red', kept: 'green', 'never-applied': 'yellow', untested: 'dim' } as const;

/** Exits 0 whatever it finds: it explains, and does not judge. */
export async function run(path: string | undefined, flags: { json?: boolean }): Promise<number> {
  const coverage = await coverProject(path);
  const { files, rules, state, warnings } = coverage;
  const notice = drawScripted({ scripted: Boolean(state?.scripted) });
  printDiagnostics(warnings);
  if (flags.json) {
    printJson(listCoverage(coverage));
    inform(...notice);
    return 0;
  }
  const placed = new Set(files.flatMap(({ statements }) => statements.flatMap((statement) => statement.rules)));
  const others = rules.filter((rule) => !placed.has(rule) || rule.stale);
  const sections = [
    [styled('bold', `${describeCoverage(countStatements(files))}.`), ...describeOrigin(coverage), ...notice],
    ...files.flatMap(({ path: file, statements }) =>
      statements.length > 0 ? [[styled('bold', file), ...formatTable(statements.flatMap(formatStatement), [0])]] : [],
    ),
    others.length > 0 ? [styled('bold', 'Rules that quote no statement'), ...formatTable(others.map(formatRule))] : [],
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

function formatStatement({ line, state, text, rules }: CoveredStatement): Line[][] {
  const words = clip(text.replace(/\s+/g, ' '), 90);
  return [
    [styled('dim', `  ${line}`), styled(STYLES[state], RULE_WORDS[state]), words],
    ...rules.map((rule) => ['', '', styled('dim', `  ${clip(rule.name, 60)}: ${describeRule(rule)}`)]),
  ];
}

function formatRule(rule: Rule): Line[] {
  const note = rule.stale ? styled('yellow', 'stale') : styled('dim', rule.source ? '' : 'no source');
  return [`  ${clip(rule.name, 60)}`, styled(STYLES[rule.state], describeRule(rule)), note];
}
