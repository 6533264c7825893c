import { type Diagnostic, warning } from '../../common/diagnostic.ts';
import { capitalize } from '../../common/text.ts';
import { formatList, formatNumber } from '../../common/units.ts';
import type { Gate, RateGate, RegressionGate, Shortfall } from '../../experiment/gates.ts';
import { isTestable } from '../../stats/suite.ts';
import { describeAnswer } from '../../wording/answer.ts';
import { describeFall, describeUntested, nameRule } from '../../wording/cause.ts';
import { describeDetectable, describeOutages } from '../../wording/comparison.ts';
import { describeUngraded, formatCount } from '../../wording/run.ts';
import type { GateText } from './outcome.ts';

const MOST_NAMED = 20;

/** `remedy` says how to get the trials that would settle the gate. */
export function describeGate(gate: Gate, remedy = ''): GateText {
  const { flag, status, shortfalls } = gate;
  const sentences =
    flag === '--fail-on-regression'
      ? [...describeRegression(gate), describeShortfalls('Under half of the planned trials were graded', shortfalls)]
      : describeRate(gate);
  return {
    flag,
    status,
    message: [...sentences, remedy].filter(Boolean).join(' '),
    warnings: flag === '--fail-on-regression' ? listRegressionWarnings(gate) : [],
  };
}

function describeRate({ status, least, own, below, shortfalls }: RateGate): string[] {
  const spell = (share = 0): string => `${Number((share * 100).toPrecision(10))}%`;
  if (status === 0 && least === undefined) return ['Every scenario with a minPassRate reached it.'];
  if (status === 0) return [`Every scenario reached ${spell(least)}${own.size > 0 ? ', or its own minPassRate' : ''}.`];
  const falls = [...Map.groupBy(below, ({ name }) => own.get(name) ?? least)].map(([rate, group]) => {
    const names = group.map((one) => `${one.name} (${formatCount(one)})`);
    return `Below ${spell(rate)}: ${formatList(names, MOST_NAMED)}.`;
  });
  const owed = shortfalls.filter(({ ungraded }) => ungraded.length > 0);
  const idle = shortfalls.flatMap((one) => (owed.includes(one) ? [] : one.scenario.name));
  return [
    ...falls,
    idle.length > 0
      ? `No check applied in any trial of ${formatList(idle, MOST_NAMED)}, so there is no rate. Add a check with no condition.`
      : '',
    describeShortfalls('The trials that were not graded could decide it', owed),
  ];
}

function describeRegression({ status, comparison, breaks, untested, isUnfinished }: RegressionGate): string[] {
  if (!comparison) return ['There is no run to compare with.'];
  const { differences, verdict, detectableDrop, unevenOutages, sequential } = comparison;
  if (status === 2) return [`The runs are not comparable: ${formatList(differences)}.`];
  if (status === 0 && (sequential || verdict === 'no-worse'))
    return [`No regression was found: ${describeAnswer(comparison)}.`];
  if (status === 0)
    return [
      `No regression was found${nameRule(comparison.rule)}.`,
      detectableDrop ? describeDetectable(detectableDrop) : '',
    ];
  return [
    untested ? `${capitalize(describeUntested(comparison))}, so there is nothing to compare.` : '',
    verdict === 'regressed' ? 'The suite regressed.' : '',
    breaks.length > 0
      ? `From always passing to never passing${nameRule(comparison.rule)}: ${formatList(
          breaks.map((one) => describeFall(one)),
          MOST_NAMED,
        )}.`
      : '',
    verdict === 'regressed' && detectableDrop ? describeDetectable(detectableDrop) : '',
    unevenOutages ? describeOutages(unevenOutages) : '',
    status === 3 && isUnfinished ? 'The run did not finish.' : '',
  ];
}

function describeShortfalls(lead: string, shortfalls: Shortfall[]): string {
  const parts = shortfalls.slice(0, MOST_NAMED).map(({ scenario, planned, ungraded, unchecked, inBase }) => {
    const name = inBase ? `the base's ${scenario.name}` : scenario.name;
    const trials = `${ungraded.length === 1 ? 'trial' : 'trials'} ${formatList(ungraded.map(String), 10)}`;
    const causes = [describeUngraded(scenario), unchecked && `${formatNumber(unchecked)} ended before the checks`];
    const missing = ungraded.length > 0 ? ` and is missing ${trials}` : '';
    return `${name} has ${formatNumber(scenario.graded)} of ${formatNumber(planned)}${missing} (${causes.filter(Boolean).join(', ') || 'not run'})`;
  });
  if (shortfalls.length > MOST_NAMED) parts.push(`and ${shortfalls.length - MOST_NAMED} more`);
  return parts.length > 0 ? `${lead}: ${parts.join('; ')}.` : '';
}

function listRegressionWarnings({ status, comparison }: RegressionGate): Diagnostic[] {
  if (!comparison || status === 2) return [];
  const { comparable, scenarios, sequential, verdict } = comparison;
  const leftOut = Object.entries(scenarios).flatMap(([name, pair]) => (isTestable(pair) ? [] : [name]));
  const cannotFall = Object.values(scenarios).every(({ base, checks }) =>
    [base, ...checks.flatMap((check) => (check.scored === false ? [] : check.base))].every(
      ({ passed }) => passed === 0,
    ),
  );
  return [
    comparable === null &&
      warning(
        'comparability-unknown',
        'It is not known whether the runs are comparable. The gate assumes that they are',
      ),
    status === 0 &&
      leftOut.length > 0 &&
      warning(
        'gate-incomplete',
        `The regression gate leaves out ${formatList(leftOut)}, where one of the runs has no result that counts`,
      ),
    status === 0 &&
      cannotFall &&
      warning('gate-blind', 'Nothing passed in the base, so nothing could regress', {
        next: 'Use --min-pass-rate to require a rate.',
      }),
    status === 0 &&
      sequential &&
      verdict === 'inconclusive' &&
      warning('gate-unsettled', 'The regression gate passed, but the experiment ended before it had a verdict', {
        next: 'Raise --max-cost or --max-sessions to get one.',
      }),
  ].filter((item): item is Diagnostic => Boolean(item));
}
