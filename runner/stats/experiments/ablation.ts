import { describeCheck } from '../../checks/describe.ts';
import { compareText } from '../../common/text.ts';
import { isScored } from '../../schema/check-result.ts';
import type { Section, StopCause } from '../../schema/experiment.ts';
import type { Report } from '../../schema/report.ts';
import { listTestedSkills, type StoredCheck } from '../../schema/stored-scenario.ts';
import type { Trial } from '../../schema/trial.ts';
import { hasResult } from '../../schema/trial.ts';
import type { Count } from '../interval.ts';
import { countPairs } from '../sequential/evidence.ts';
import type { Half, Measured, SectionVerdict } from '../sequential/section-evidence.ts';
import { addHalves, readHalf, SectionEvidence } from '../sequential/section-evidence.ts';
import { summarizeRun } from '../summarize.ts';
import { priceTrial } from '../summary.ts';
import type { Change } from './spending.ts';
import { fitParts } from './spending.ts';

/** Where a section made a difference: a scenario's trials, or one of its checks. */
export interface Effect {
  scenario: string;
  check?: string;
  /** Among the pairs in which only one trial had the section. */
  with: Count;
  without: Count;
  /** The numbers of two trials that show it: of all such pairs, one that differs in the fewest other sections. */
  example?: { with: number; without: number };
}

export interface SectionResult extends Section {
  verdict: SectionVerdict;
  /** Those of `effects`. */
  scenarios: string[];
  effects: Effect[];
  /** The most evidence that each verdict has had. */
  evidence: { needed: number; harmful: number };
  /** The pairs in which only one trial had it, and one of them. */
  pairs: number;
  example?: { scenario: string; with: number; without: number };
  /** How many more tokens a trial used for having it. */
  tokenChange: Change | null;
}

/** What `ablate --json` prints. */
export interface AblationResult {
  id: string;
  /** The run that was read, which for a regrade is not `id`. */
  runId: string;
  sessions: number;
  stoppedBecause?: StopCause;
  /** The one rule that it is about. */
  rule?: string;
  /** The evidence that a verdict takes. */
  threshold: number;
  sections: SectionResult[];
  /** How many scenarios it has. */
  scenarios: number;
  /** Scenarios that say nothing of any section: with no graded pair, or with no trial that passed. */
  untested: string[];
  neverPassed: string[];
  /** Of a graded trial. */
  meanCost: number | null;
  scripted: boolean;
}

interface Halves {
  scenario: string;
  trials: [Trial, Trial];
}

export function listMeasured(
  scenarios: Record<string, { checks?: StoredCheck[] }>,
  sections: readonly Section[],
  rule?: string,
): Measured[] {
  return Object.entries(scenarios).map(([name, { checks = [] }]) => {
    const skills = checks.map((check) =>
      sections.flatMap(({ names }, at) => (listTestedSkills([check]).some((one) => names?.includes(one)) ? at : [])),
    );
    const deciding = checks.flatMap((check, index) =>
      (rule === undefined ? isScored(check) : check.name === rule) ? index : [],
    );
    return {
      name,
      skills,
      isTrigger: deciding.every((index) => skills[index]?.length),
      ...(rule === undefined ? { checks: checks.map(describeCheck) } : { checks: [], only: deciding }),
    };
  });
}

/** Replays an ablation's pairs. `onPair` sees the evidence after each. Undefined for any other run. */
export function readAblation(
  report: Report,
  onPair?: (sections: SectionEvidence[]) => void,
): AblationResult | undefined {
  const { id, sections, stoppedBecause, rule } = report.experiment ?? {};
  if (!id || !sections) return undefined;
  const measured = listMeasured(report.scenarios, sections, rule);
  const evidence = sections.map(() => new SectionEvidence(measured, sections.length));
  const pairs = listHalves(report);
  const read = (scenario: string, trial: Trial): Half =>
    readHalf(
      trial,
      measured.find(({ name }) => name === scenario),
    );
  for (const { scenario, trials } of pairs) {
    addHalves(evidence, scenario, [read(scenario, trials[0]), read(scenario, trials[1])]);
    onPair?.(evidence);
  }
  const summary = summarizeRun(report);
  const { sessions, scenarios, scripted } = summary;
  const tokenChanges = fitParts(pairs.flatMap(compareTokens), sections.length);
  const tested = new Set(
    pairs.flatMap(({ scenario, trials }) =>
      trials.every((trial) => read(scenario, trial).passed === undefined) ? [] : scenario,
    ),
  );
  return {
    id,
    runId: report.runId,
    sessions,
    stoppedBecause,
    rule,
    threshold: evidence[0]?.threshold ?? 0,
    sections: sections.map((section, index) => ({
      ...section,
      ...weighSection(index, evidence[index] as SectionEvidence, pairs, read),
      tokenChange: tokenChanges[index] ?? null,
    })),
    scenarios: scenarios.length,
    untested: scenarios.flatMap(({ name }) => (tested.has(name) ? [] : name)),
    neverPassed: [...tested]
      .filter((name) => !report.scenarios[name]?.trials.some((trial) => read(name, trial).passed))
      .sort(compareText),
    meanCost: priceTrial(summary) ?? null,
    scripted,
  };
}

/** The graded pairs, in the order in which they started, up to the first that is unfinished. */
function listHalves({ scenarios }: Report): Halves[] {
  const all = Object.entries(scenarios).flatMap(([scenario, { trials }]) =>
    trials.map((trial) => ({ scenario, trial })),
  );
  const pairs: Halves[] = [];
  for (const [, [one, other]] of [...Map.groupBy(all, ({ trial }) => trial.round?.index ?? 0)].sort(
    ([a], [b]) => a - b,
  )) {
    if (!one || !other) break;
    if (hasResult(one.trial) && hasResult(other.trial))
      pairs.push({ scenario: one.scenario, trials: [one.trial, other.trial] });
  }
  return pairs;
}

function weighSection(
  index: number,
  evidence: SectionEvidence,
  all: Halves[],
  read: (scenario: string, trial: Trial) => Half,
): Omit<SectionResult, keyof Section | 'tokenChange'> {
  const countTossed = ({ trials }: Halves): number => trials[0].round?.tossed?.length ?? 0;
  // Each with the trial that had the section first.
  const pairs = all
    .filter(({ trials }) => trials[0].round?.tossed?.includes(index))
    .map(
      ({ scenario, trials: [one, other] }): Halves => ({
        scenario,
        trials: one.round?.without?.includes(index) ? [other, one] : [one, other],
      }),
    )
    .sort((a, b) => countTossed(a) - countTossed(b));
  const { verdict, peak } = evidence;
  const effects = evidence.listEffects().map((series): Effect => {
    const { scenario, check, counts, side } = series;
    const place = evidence.series.get(scenario)?.findIndex((other) => other.counts === counts) ?? 0;
    const passes = (trial: Trial): boolean | undefined =>
      [read(scenario, trial).passed, ...read(scenario, trial).checks][place];
    const shown = pairs.find(
      (pair) =>
        pair.scenario === scenario &&
        passes(pair.trials[0]) === (side === 'first') &&
        passes(pair.trials[1]) === (side !== 'first'),
    );
    const graded = countPairs(counts);
    return {
      scenario,
      check,
      with: { passed: counts.both + counts.first, graded },
      without: { passed: counts.both + counts.second, graded },
      example: shown && numberTrials(shown),
    };
  });
  const [strongest] = effects;
  const plain = pairs.find(({ trials }) => trials[0].verdict === trials[1].verdict) ?? pairs[0];
  return {
    verdict,
    scenarios: [...new Set(effects.map(({ scenario }) => scenario))].sort(compareText),
    effects,
    evidence: { needed: peak.first, harmful: peak.second },
    pairs: pairs.length,
    example: strongest?.example
      ? { scenario: strongest.scenario, ...strongest.example }
      : plain && { scenario: plain.scenario, ...numberTrials(plain) },
  };
}

function compareTokens({ trials: [one, other] }: Halves): { difference: number; signs: Map<number, number> }[] {
  const { tossed = [], without = [] } = one.round ?? {};
  const signs = new Map(tossed.map((index) => [index, without.includes(index) ? -1 : 1]));
  return one.tokens === undefined || other.tokens === undefined
    ? []
    : [{ difference: one.tokens - other.tokens, signs }];
}

function numberTrials({ trials }: Halves): { with: number; without: number } {
  return { with: trials[0].i, without: trials[1].i };
}
