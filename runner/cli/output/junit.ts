import type { Trial } from '../../schema/trial.ts';
import { SCRIPTED_NOTICE } from '../../schema/verdict-words.ts';
import { describeOutages } from '../../stats/describe-comparison.ts';
import { describeTrial, listAdvice, listReasons } from '../../stats/describe-trial.ts';
import { sum } from '../../stats/interval.ts';
import { listSlots } from '../../store/slots.ts';
import { renderLine } from '../terminal.ts';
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
} as const;

/** JUnit XML: a test suite for each scenario, and a test case for each trial. */
export function formatJunit(outcome: Outcome): string {
  const { report, summary } = outcome;
  const slots = Map.groupBy(listSlots(report), ({ scenario }) => scenario);
  const suites = Object.entries(report.scenarios).map(([name, { trials }]) => {
    const recorded = new Set(trials.map(({ i }) => i));
    const cases: Case[] = [...trials, ...(slots.get(name) ?? []).filter(({ i }) => !recorded.has(i))];
    return { name, cases: cases.sort((a, b) => a.i - b.i) };
  });
  const timestamp = new Date(summary.startedAt).toJSON()?.slice(0, 19);
  const children = suites.flatMap(({ name, cases }) =>
    element('testsuite', { name, ...count(cases), timestamp }, [
      ...element('properties', {}, listProperties(outcome)),
      ...cases.flatMap((item) => formatCase(name, item)),
      ...(summary.scripted ? [`<system-out>${escapeXml(SCRIPTED_NOTICE)}</system-out>`] : []),
    ]),
  );
  const root = { name: `trialbook ${report.runId}`, ...count(suites.flatMap(({ cases }) => cases)) };
  return ['<?xml version="1.0" encoding="UTF-8"?>', ...element('testsuites', root, children), ''].join('\n');
}

function formatCase(scenario: string, item: Case): string[] {
  const attributes = { name: `${scenario} trial ${item.i}`, classname: scenario, time: seconds([item]) };
  if (!item.verdict) return element('testcase', attributes, element('skipped', { message: 'The trial was not run.' }));
  const tag = ELEMENTS[item.verdict];
  if (!tag) return element('testcase', attributes);
  const message = describeTrial(item);
  if (tag === 'skipped') return element('testcase', attributes, element(tag, { message }));
  const body = [...listReasons(item), ...listAdvice(item)].map(escapeXml).join('\n');
  const details = formatAttributes({ message, type: item.verdict });
  return element('testcase', attributes, [`<${tag}${details}>${body}</${tag}>`]);
}

function listProperties({ summary, comparison, gates }: Outcome): string[] {
  const { runId, label, status, host, hostVersion, model, commit } = summary;
  const verdicts = gates.map(({ flag, status, message }) => [flag.slice(2), `${GATE_WORDS[status]}: ${message}`]);
  return [
    ...Object.entries({ runId, label, status, host, hostVersion, model, commit, comparison: comparison?.verdict }),
    ['outages', comparison?.unevenOutages ? describeOutages(comparison.unevenOutages) : undefined],
    ...verdicts,
  ]
    .filter(([, value]) => value !== undefined)
    .flatMap(([name, value]) => element('property', { name, value }));
}

function count(cases: Case[]): Attributes {
  const tally = (tag: string): number =>
    cases.filter(({ verdict }) => (verdict ? ELEMENTS[verdict] : 'skipped') === tag).length;
  return {
    tests: cases.length,
    failures: tally('failure'),
    errors: tally('error'),
    skipped: tally('skipped'),
    time: seconds(cases),
  };
}

function seconds(cases: Case[]): string {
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
