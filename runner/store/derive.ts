import { joinModels } from '../schema/models.ts';
import type { Plan } from '../schema/plan.ts';
import type { Report, ScenarioReport } from '../schema/report.ts';
import { type Attempt, isGraded, type Trial } from '../schema/trial.ts';

/** `report.json`: the plan, and the latest attempt at each trial. */
export function deriveReport(plan: Plan, attempts: readonly Attempt[]): Report {
  const byScenario = Map.groupBy(attempts, ({ scenario }) => scenario);
  const scenarios = Object.entries(plan.scenarios).map(([name, planned]): [string, ScenarioReport] => {
    const trials = pickLatest((byScenario.get(name) ?? []).map(({ trial }) => trial));
    return [name, { trials, ...measureTrials(trials), ...planned }];
  });
  const reported = joinModels(scenarios.flatMap(([, { trials }]) => trials.filter(isGraded).map(({ model }) => model)));
  const meta = reported && !plan.meta.scripted ? { ...plan.meta, ...nameModel(reported) } : plan.meta;
  return { ...plan, meta, scenarios: Object.fromEntries(scenarios) };
}

/** Atlante's two fields: the version is the name without its provider or variant. */
export function nameModel(model: string): { model: string; modelVersion: string } {
  return { model, modelVersion: model.replace(/^[^/]*\//, '').replace(/#.*/, '') || model };
}

/** Atlante's figures, which count outages as failures, and ours, which do not. */
export function measureTrials(trials: readonly Trial[]): Omit<ScenarioReport, 'trials'> {
  const durations = trials
    .filter(({ verdict }) => verdict !== 'skipped-budget')
    .map(({ durationMs }) => durationMs)
    .sort((a, b) => a - b);
  const passed = trials.filter(({ verdict }) => verdict === 'pass').length;
  const executed = durations.length || 1;
  return {
    passRate: passed / executed,
    meanDurationMs: Math.round(durations.reduce((sum, duration) => sum + duration, 0) / executed),
    spread: { durationP95Ms: durations[Math.ceil(0.95 * executed) - 1] ?? 0 },
    passed,
    graded: trials.filter(isGraded).length,
  };
}

function pickLatest(attempts: Trial[]): Trial[] {
  const ordered = attempts.toSorted((a, b) => a.i - b.i || (b.attempt ?? 1) - (a.attempt ?? 1));
  return [...Map.groupBy(ordered, ({ i }) => i).values()].flatMap(([latest, ...earlier]) => {
    if (!latest || earlier.length === 0) return latest ?? [];
    // A session that was graded again was paid for once.
    const later = [latest, ...earlier];
    const earlierAttempts = earlier
      .map(({ attempt = 1, verdict, error, cost, tokens, startedAt, checks, judge }, index) => {
        const isRegraded =
          checks?.some(({ evidence }) => evidence.unjudged || evidence.missingProgram) &&
          startedAt === later[index]?.startedAt;
        return { attempt, verdict, error, judge, ...(!isRegraded && { cost, tokens }) };
      })
      .reverse();
    return { ...latest, earlierAttempts };
  });
}
