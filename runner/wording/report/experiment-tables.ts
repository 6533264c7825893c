import { clip } from '../../common/text.ts';
import { formatList, formatNumber } from '../../common/units.ts';
import type { Report } from '../../schema/report.ts';
import type { AblationResult } from '../../stats/experiments/ablation.ts';
import type { ArmsResult } from '../../stats/experiments/arms.ts';
import { countArm } from '../../stats/pool.ts';
import type { RunSummary } from '../../stats/summary.ts';
import { describeEffect, formatTokenChange, listMainEffects, nameSection, SECTION_WORDS } from '../ablation.ts';
import { formatChange } from '../answer.ts';
import { describeHarness } from '../arms.ts';
import { COMPARISON_WORDS } from '../comparison.ts';
import type { NotedComparison } from '../notes.ts';
import { formatCount, formatScore } from '../run.ts';
import { dropEmptyColumns, type Table, VERDICT_STYLES } from './blocks.ts';
import { formatSpending } from './run-tables.ts';

export interface ArmRun {
  name: string;
  report: Report;
  summary: RunSummary;
  /** With the base. */
  comparison?: NotedComparison;
}

/** A row for each arm. Its figures are the means of a trial, with each candidate's change from the base. */
export function tabulateArms({ arms }: ArmsResult, runs: ArmRun[]): Table {
  const varies = (read: (summary: RunSummary) => string): boolean =>
    new Set(runs.map(({ summary }) => read(summary))).size > 1;
  const rule = runs.at(-1)?.comparison?.rule ?? undefined;
  const rows = runs.map(({ name, summary, comparison }, index) => {
    const { tokens, cost, durationMs } = comparison?.spending ?? {};
    const means = formatSpending(summary.mean);
    return {
      cells: [
        clip(name, 40),
        clip(describeHarness(arms[index] ?? {}), 60),
        varies(({ host }) => host) ? summary.host : '',
        varies(({ model }) => model) ? summary.model : '',
        formatCount(countArm(summary)),
        rule === undefined ? formatScore(summary.score) : '',
        comparison ? COMPARISON_WORDS[comparison.verdict] : 'base',
        ...[tokens, cost, durationMs].map((change, at) => (change ? formatChange(change) : (means[at] ?? ''))),
      ],
      style: comparison && VERDICT_STYLES[comparison.verdict],
    };
  });
  return dropEmptyColumns({
    head: [
      'Arm',
      'Harness',
      'Host',
      'Model',
      rule === undefined ? 'Passed' : 'Kept the rule',
      'Score',
      'Verdict',
      'Tokens a trial',
      'Cost',
      'Time',
    ],
    rows,
    right: [4, 5],
    accent: 6,
  });
}

/** A row for each scenario, and a column for each arm. */
export function tabulateScenarios(runs: ArmRun[]): Table {
  const arms = runs.map(({ summary }) => countArm(summary));
  const rows = (runs[0]?.summary.scenarios ?? []).map(({ name }) => ({
    cells: [
      name,
      ...arms.map(({ scenarios }) =>
        formatCount(scenarios.find((other) => other.name === name) ?? { passed: 0, graded: 0 }),
      ),
    ],
  }));
  return {
    head: ['Scenario', ...runs.map(({ name }) => clip(name, 24))],
    rows,
    right: runs.map((_, index) => index + 1),
    accent: 0,
  };
}

/** A row for each section, in the order of the files. */
export function tabulateSections({ sections }: AblationResult): Table {
  const styles = { needed: 'green', harmful: 'red', mixed: 'yellow', 'not-shown': 'dim' } as const;
  const rows = sections.map((section) => ({
    cells: [
      clip(nameSection(section), 70),
      formatNumber(section.tokens),
      SECTION_WORDS[section.verdict],
      formatTokenChange(section),
      formatList(listMainEffects(section).map(describeEffect), 2) ||
        (section.unchecked ? '(no check mentions it)' : ''),
    ],
    style: styles[section.verdict],
  }));
  return dropEmptyColumns({
    head: ['Section', 'Tokens', 'Verdict', "Adds to a trial's tokens", 'Shown by'],
    rows,
    right: [1],
    accent: 2,
  });
}
