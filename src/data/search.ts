import { plural } from '../../runner/common/units.ts';
import { describeRule } from '../../runner/rules/words.ts';
import { isGraded } from '../../runner/schema/trial.ts';
import { formatCount } from '../../runner/wording/run.ts';
import { getPacks } from '../packs/packs.ts';
import { describeForSearch } from '../packs/words.ts';
import { listExperiments } from './experiments.ts';
import { formatTime, nameRun } from './format.ts';
import { experimentRoute, ruleRoute, scenarioRoute, trialRoute } from './links.ts';
import { getCoverage } from './rules.ts';
import { openRun } from './run-source.ts';
import { getRuns, type SiteRun } from './runs.ts';
import type { SearchDocument } from './search-document.ts';

/** The latest reasons are the ones that people look for, and the whole index is one download. */
const MOST_REASONS = 3000;

/** Summaries only: indexing the text of every page would cost more than the rest of the build. */
export async function listSearchDocuments(): Promise<SearchDocument[]> {
  const { runs } = await getRuns();
  const packs = (await getPacks()).packs.map(describeForSearch);
  return [
    ...describeScenarios(runs),
    ...((await getCoverage())?.rules ?? []).map((rule) => ({
      kind: 'Rule',
      title: rule.name,
      detail: describeRule(rule),
      keywords: rule.source?.quote.slice(0, 500) ?? '',
      route: ruleRoute(rule.name),
    })),
    ...packs,
    ...listExperiments(runs).map(({ id, title, headline }) => ({
      kind: 'Experiment',
      title,
      detail: headline,
      keywords: id,
      route: experimentRoute(id),
    })),
    ...runs.map(describeRun),
    ...describeReasons(runs).slice(0, MOST_REASONS),
  ];
}

function describeRun(run: SiteRun): SearchDocument {
  const passed = `${formatCount(run)} passed${run.scripted ? ' (scripted)' : ''}`;
  return {
    kind: 'Run',
    title: nameRun(run),
    detail: [passed, run.host, run.model, formatTime(run.startedAt)].join(' · '),
    keywords: [run.runId, run.commit].join(' '),
    route: run.source.root,
  };
}

function describeScenarios(runs: SiteRun[]): SearchDocument[] {
  const latest = new Map(runs.toReversed().flatMap((run) => run.scenarios.map(({ name }) => [name, run])));
  return [...latest].map(([name, run]) => {
    const { description = '', task } = openRun(run.source).report.scenarios[name] ?? {};
    return {
      kind: 'Scenario',
      title: name,
      detail: description.slice(0, 200),
      keywords: [
        task?.prompt.slice(0, 500),
        ...(run.scenarios.find((other) => other.name === name)?.checks ?? []).map((check) => check.name.slice(0, 100)),
      ].join(' '),
      route: scenarioRoute(name),
    };
  });
}

/** One document for each reason in each scenario, leading to the latest trial that had it. */
function describeReasons(runs: SiteRun[]): SearchDocument[] {
  const all = runs.flatMap((run) =>
    run.outline.scenarios.flatMap(({ name, reasons }) => reasons.map((reason) => ({ run, name, ...reason }))),
  );
  return [...Map.groupBy(all, ({ name, text }) => `${name}\0${text}`).values()].flatMap((group) =>
    group.slice(0, 1).map(({ run, name, text, trial }) => ({
      kind: isGraded(trial) ? 'Failure' : trial.verdict === 'infra-error' ? 'Outage' : 'Not graded',
      title: text,
      detail: `${name} · in ${plural(group.length, 'run')}, last in ${nameRun(run)}`,
      keywords: trial.verdict === 'timeout' ? 'timed out timeout' : trial.verdict,
      route: trialRoute(run.source, name, trial.i),
    })),
  );
}
