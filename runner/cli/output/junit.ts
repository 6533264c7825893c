import type { Report } from '../../schema/report.ts';
import type { Trial } from '../../schema/trial.ts';
import { isClearBreak } from '../../stats/breaks.ts';
import type { AblationResult } from '../../stats/experiments/ablation.ts';
import { sum } from '../../stats/interval.ts';
import { listSlots } from '../../store/slots.ts';
import { describeEffect, listMainEffects, nameSection, SECTION_WORDS } from '../../wording/ablation.ts';
import { describeAnswer } from '../../wording/answer.ts';
import { describeOutages } from '../../wording/comparison.ts';
import { reportComparison } from '../../wording/report/comparison.ts';
import { formatScore } from '../../wording/run.ts';
import { describeTrial, findScore, listAdvice, listReasons } from '../../wording/trial.ts';
import { SCRIPTED_NOTICE } from '../../wording/verdicts.ts';
import { type Line, renderLine } from '../terminal.ts';
import { drawBlocks } from './draw.ts';
import { GATE_WORDS, type Outcome } from './outcome.ts';

type Attributes = Record<string, string | number | undefined>;

/** A trial, or a place in the plan where none was recorded. */
type Case = Trial | { i: number; verdict?: undefined; durationMs?: undefined };

/** An outage is an error and not a failure, since it says nothing of the harness. */
const ELEMENTS = {
  pass: undefined,
  fail: 'failure',
  timeout: 'failure',
  'budget-exceeded': 'failure',
  'infra-error': 'error',
  'skipped-budget': 'skipped',
  'not-applicable': 'skipped',
} as const;

interface Suite {
  name: string;
  timestamp?: string;
  cases: { tag?: string; durationMs?: number }[];
  children: string[];
}

const VERDICT_TAGS: Partial<Record<string, VerdictCase['tag']>> = {
  regressed: 'failure',
  harmful: 'failure',
  mixed: 'failure',
  inconclusive: 'skipped',
  'not-comparable': 'skipped',
  'not-shown': 'skipped',
};

/** A verdict that is no trial's: a candidate's, a gate's or a section's. `tag` is absent for one that passes. */
interface VerdictCase {
  name: string;
  tag?: 'failure' | 'error' | 'skipped';
  message: string;
  /** The figures behind it. */
  report?: Line[];
}

/**
 * JUnit XML: a test suite for each scenario, and a test case for each trial. With several candidates, each has its own
 * suites. An experiment gets one more, with a case for each candidate's verdict, and so do the gates that did not pass.
 */
export function formatJunit(outcome: Outcome): string {
  const { report, summary, experiment } = outcome;
  const candidates = experiment?.runs.slice(1) ?? [{ ...outcome, name: '' }];
  const timestamp = new Date(summary.startedAt).toJSON()?.slice(0, 19);
  const suites = candidates.flatMap((arm) =>
    listCases(arm.report).map(([scenario, cases]): Suite => {
      const name = candidates.length > 1 ? `${arm.name}/${scenario}` : scenario;
      const children = [
        ...element('properties', {}, listProperties({ ...outcome, ...arm })),
        ...cases.flatMap((item) => formatCase(name, item)),
        ...(arm.summary.scripted ? [`<system-out>${escapeXml(SCRIPTED_NOTICE)}</system-out>`] : []),
      ];
      return {
        name,
        timestamp,
        cases: cases.map(({ verdict, durationMs }) => ({ tag: verdict ? ELEMENTS[verdict] : 'skipped', durationMs })),
        children,
      };
    }),
  );
  const findings = candidates.flatMap(({ name, comparison }): VerdictCase[] =>
    comparison
      ? [
          {
            name: name || 'comparison',
            tag: comparison.breaks.some(isClearBreak) ? 'failure' : VERDICT_TAGS[comparison.verdict],
            message: describeAnswer(comparison),
            report: drawBlocks(reportComparison(comparison, { patchLines: 40 })),
          },
        ]
      : [],
  );
  // The trials alone may not show why a gate failed.
  const hasFindings =
    experiment !== undefined ||
    outcome.gates.some(({ flag, status }) => flag === '--fail-on-regression' && status === 1);
  const unpassed = outcome.gates.flatMap(({ flag, status, message }): VerdictCase[] =>
    status === 0 ? [] : [{ name: flag, tag: status === 1 ? 'failure' : 'error', message }],
  );
  return formatDocument(report.runId, [
    ...(hasFindings ? [listFindings('experiment', findings)] : []),
    ...suites,
    ...(unpassed.length > 0 ? [listFindings('gates', unpassed)] : []),
  ]);
}

/** A test case for each section. The trials are left out, since half of the harness is meant to fail some. */
export function formatAblationJunit({ runId, sections }: AblationResult): string {
  const findings = sections.map((section): VerdictCase => {
    const words = [SECTION_WORDS[section.verdict], ...listMainEffects(section).map(describeEffect)];
    return { name: nameSection(section), tag: VERDICT_TAGS[section.verdict], message: words.join('; ') };
  });
  return formatDocument(runId, [listFindings('ablation', findings)]);
}

/** Tools that read these reports refuse one with no test case. */
export function formatEmptyJunit(message: string): string {
  return formatDocument('selection', [listFindings('selection', [{ name: 'scenarios', tag: 'skipped', message }])]);
}

function formatDocument(runId: string, suites: Suite[]): string {
  const children = suites.flatMap(({ name, cases, timestamp, children: lines }) =>
    element('testsuite', { name, ...count(cases), timestamp }, lines),
  );
  // The schema has `skipped` only on a suite.
  const root = { name: `trialbook ${runId}`, ...count(suites.flatMap(({ cases }) => cases)), skipped: undefined };
  return ['<?xml version="1.0" encoding="UTF-8"?>', ...element('testsuites', root, children), ''].join('\n');
}

function listCases(report: Report): [scenario: string, Case[]][] {
  const slots = Map.groupBy(listSlots(report), ({ scenario }) => scenario);
  return Object.entries(report.scenarios).map(([name, { trials }]) => {
    const recorded = new Set(trials.map(({ i }) => i));
    const cases: Case[] = [...trials, ...(slots.get(name) ?? []).filter(({ i }) => !recorded.has(i))];
    return [name, cases.sort((a, b) => a.i - b.i)];
  });
}

function listFindings(suite: string, findings: VerdictCase[]): Suite {
  const children = findings.flatMap(({ name, tag, message, report = [] }) => {
    const lines = [...(tag ? [] : [message]), ...report].map((line) => escapeXml(renderLine(line, false).trimEnd()));
    return element('testcase', { name, classname: suite, time: '0.000' }, [
      ...(tag ? element(tag, { message }) : []),
      ...(lines.length > 0 ? [`<system-out>${lines.join('\n')}</system-out>`] : []),
    ]);
  });
  return { name: suite, cases: findings, children };
}

function formatCase(scenario: string, item: Case): string[] {
  const attributes = { name: `${scenario} trial ${item.i}`, classname: scenario, time: seconds([item]) };
  if (!item.verdict) return element('testcase', attributes, element('skipped', { message: 'The trial was not run.' }));
  const tag = ELEMENTS[item.verdict];
  if (!tag) return element('testcase', attributes);
  const message = describeTrial(item);
  if (tag === 'skipped') return element('testcase', attributes, element(tag, { message }));
  const score = formatScore(findScore(item));
  const body = [...listReasons(item), ...(score ? [`Score: ${score}`] : []), ...listAdvice(item)]
    .map(escapeXml)
    .join('\n');
  const details = formatAttributes({ message, type: item.verdict });
  return element('testcase', attributes, [`<${tag}${details}>${body}</${tag}>`]);
}

function listProperties({ summary, comparison, gates }: Outcome): string[] {
  const { runId, label, status, host, hostVersion, model, commit } = summary;
  const verdicts = gates.map(({ flag, status, message }) => [
    flag.replace(/^--/, ''),
    `${GATE_WORDS[status]}: ${message}`,
  ]);
  return [
    ...Object.entries({ runId, label, status, host, hostVersion, model, commit, comparison: comparison?.verdict }),
    ['score', summary.score],
    ['outages', comparison?.unevenOutages ? describeOutages(comparison.unevenOutages) : undefined],
    ...verdicts,
  ]
    .filter(([, value]) => value !== undefined)
    .flatMap(([name, value]) => element('property', { name, value }));
}

function count(cases: Suite['cases']): Attributes {
  const tally = (tag: string): number => cases.filter((item) => item.tag === tag).length;
  return {
    tests: cases.length,
    failures: tally('failure'),
    errors: tally('error'),
    skipped: tally('skipped'),
    time: seconds(cases),
  };
}

function seconds(cases: Suite['cases']): string {
  return (sum(cases.map(({ durationMs = 0 }) => durationMs)) / 1000).toFixed(3);
}

function element(tag: string, attributes: Attributes, children: string[] = []): string[] {
  const start = `<${tag}${formatAttributes(attributes)}`;
  return children.length === 0 ? [`${start}/>`] : [`${start}>`, ...children.map((line) => `  ${line}`), `</${tag}>`];
}

function formatAttributes(attributes: Attributes): string {
  return Object.entries(attributes)
    .map(([name, value]) => (value === undefined ? '' : ` ${name}="${escapeXml(String(value))}"`))
    .join('');
}

/** XML has no way to write control characters, lone surrogates, U+FFFE or U+FFFF. */
function escapeXml(text: string): string {
  const entities: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };
  return renderLine(text, false)
    .toWellFormed()
    .replace(/[&<>"\ufffe\uffff]/g, (character) => entities[character] ?? '\ufffd');
}
