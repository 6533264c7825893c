import { clip } from '../../common/text.ts';
import { formatList, plural } from '../../common/units.ts';
import type { Agreement } from '../../verify/agreement.ts';
import type { RuleVerification } from '../../verify/examples.ts';
import type { Probe } from '../../verify/probes.ts';
import { previewVerify, type Verification, type VerifyOptions, verifyScenarios } from '../../verify/verify.ts';
import { describeJudging, formatRate, nameJudge } from '../../wording/run.ts';
import { printJudgePreview } from '../output/estimate.ts';
import { withSignals } from '../signals.ts';
import { formatTable, inform, type Line, print, printDiagnostics, printJson, styled } from '../terminal.ts';

export function run(
  path: string | undefined,
  flags: VerifyOptions & { json?: boolean; dryRun?: boolean },
): Promise<number> {
  return withSignals(async (signal) => {
    if (flags.dryRun) {
      const { preview, warnings } = await previewVerify({ ...flags, path });
      printDiagnostics(warnings);
      return printJudgePreview(preview, flags.json);
    }
    const onSlowScenario = (name: string, at: number, count: number): void =>
      inform(styled('dim', `[${at}/${count}] Verifying ${name}`));
    const { scenarios, rules, warnings } = await verifyScenarios({ ...flags, path, signal, onSlowScenario });
    const unsound = [...rules, ...scenarios].filter(hasError).map(({ name }) => name);
    const unfinished = scenarios.filter(({ isUnfinished }) => isUnfinished).map(({ name }) => name);
    if (flags.json)
      printJson({
        sound: unsound.length === 0 && scenarios.every(isSound),
        scenarios: Object.fromEntries(scenarios.map(toEntry)),
        rules: rules.map((rule) => ({ ...rule, sound: !hasError(rule), findings: listFindings(rule) })),
      });
    else print(...formatRules(rules), ...scenarios.flatMap(formatScenario));
    printDiagnostics([...warnings, ...[...rules, ...scenarios].flatMap(({ findings }) => findings)]);
    const stopped = warnings.some(({ severity }) => severity === 'error');
    const faults = [
      ...(unsound.length > 0 ? [`The checks of ${formatList(unsound, 10)} cannot be trusted.`] : []),
      ...(unfinished.length > 0 ? [`The judge checks of ${formatList(unfinished, 10)} are not verified.`] : []),
    ];
    if (!flags.json)
      print(faults.length > 0 ? styled('red', faults.join(' ')) : styled('green', describeVerified(scenarios, rules)));
    return stopped ? 3 : Number(unsound.length > 0);
  });
}

function describeVerified(scenarios: Verification[], rules: RuleVerification[]): string {
  const graded = rules.filter(({ examples }) => examples.every(({ verdict }) => verdict !== 'unknown'));
  const parts = [
    (scenarios.length > 0 || graded.length === 0) && plural(scenarios.length, 'scenario'),
    graded.length > 0 && `the examples of ${plural(graded.length, 'check')}`,
  ];
  return `Verified ${parts.filter(Boolean).join(' and ')}.`;
}

function formatRules(rules: RuleVerification[]): Line[] {
  const rows = rules.map(({ name, examples }): Line[] => {
    const right = examples.filter(({ expected, verdict }) => expected === verdict).length;
    const unknown = examples.filter(({ verdict }) => verdict === 'unknown').length;
    return [
      ['  ', right === examples.length ? styled('green', '✓') : styled('yellow', '!'), ` ${clip(name, 80)}`],
      `${right} of ${examples.length} right`,
      styled('dim', unknown > 0 ? `${unknown} not graded, since the judge was not asked` : ''),
    ];
  });
  return rows.length > 0 ? [styled('bold', 'Examples'), ...formatTable(rows), ''] : [];
}

function listFindings({ findings }: Pick<Verification, 'findings'>): object[] {
  return findings.map(({ severity, code, message }) => ({ severity, code, message }));
}

function hasError({ findings }: Pick<Verification, 'findings'>): boolean {
  return findings.some(({ severity }) => severity === 'error');
}

function isSound(scenario: Verification): boolean {
  return !hasError(scenario) && !scenario.isUnfinished;
}

function toEntry(scenario: Verification): [string, unknown] {
  const findings = listFindings(scenario);
  return [scenario.name, { sound: isSound(scenario), probes: scenario.probes, judge: scenario.judge, findings }];
}

function formatScenario({ name, probes, judge, isUnfinished }: Verification): Line[] {
  const words = {
    pass: 'passes',
    fail: 'fails',
    error: 'error',
    unknown: 'passes',
    'not-applicable': 'no check applies',
  };
  const rows = probes.map((probe): Line[] => {
    const [first, ...others] = probe.reasons;
    const more = others.length > 0 ? ` (and ${others.length} more)` : '';
    const left = isUnfinished ? 'the judge, which was not asked' : 'checks that a sample cannot test';
    const remark =
      probe.verdict === 'unknown'
        ? `${probe.ungraded ? 'it has only' : 'not counting'} ${left}`
        : `${clip(first ?? '', 100)}${more}`;
    return [
      ['  ', isExpected(probe) ? styled('green', '✓') : styled('yellow', '!'), ` ${probe.name}`],
      probe.ungraded ? 'not graded' : words[probe.verdict],
      styled('dim', remark),
    ];
  });
  return [styled('bold', name), ...formatTable(rows), ...(judge ? describeAgreement(judge) : []), ''];
}

function describeAgreement({
  host,
  model,
  passing,
  failing,
  split,
  calls,
  cost,
}: NonNullable<Verification['judge']>): Line[] {
  const side = (word: string, { agreed, samples }: Agreement['passing']): string =>
    samples === 0
      ? `no ${word} sample tests it`
      : `agrees on ${agreed} of ${plural(samples, `${word} sample`)}: ${formatRate({ passed: agreed, graded: samples })}`;
  const spent = calls === 0 ? 'all from the cache' : describeJudging({ calls, cost });
  return [
    `  The judge, ${nameJudge({ host, model })}: ${spent}${split > 0 ? `; ${plural(split, 'split vote')}` : ''}`,
    `    ${side('passing', passing)}`,
    `    ${side('failing', failing)}`,
  ];
}

function isExpected({ kind, name, verdict }: Probe): boolean {
  return kind === 'sample' && name.startsWith('pass')
    ? verdict === 'pass' || verdict === 'unknown'
    : verdict === 'fail' || (kind !== 'sample' && verdict === 'not-applicable');
}
