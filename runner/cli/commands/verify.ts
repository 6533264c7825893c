import { clip } from '../../common/text.ts';
import { formatList, plural } from '../../common/units.ts';
import type { Agreement } from '../../verify/agreement.ts';
import type { Probe } from '../../verify/probes.ts';
import { previewVerify, type Verification, type VerifyOptions, verifyScenarios } from '../../verify/verify.ts';
import { describeJudging, formatRate, nameJudge } from '../../wording/run.ts';
import { printJudgePreview } from '../output/estimate.ts';
import { withSignals } from '../signals.ts';
import { formatTable, type Line, print, printDiagnostics, printJson, styled } from '../terminal.ts';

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
    const { scenarios, warnings } = await verifyScenarios({ ...flags, path, signal });
    const unsound = scenarios.filter(hasError).map(({ name }) => name);
    const unfinished = scenarios.filter(({ isUnfinished }) => isUnfinished).map(({ name }) => name);
    if (flags.json)
      printJson({ sound: scenarios.every(isSound), scenarios: Object.fromEntries(scenarios.map(toEntry)) });
    else print(...scenarios.flatMap(formatScenario));
    printDiagnostics([...warnings, ...scenarios.flatMap(({ findings }) => findings)]);
    const stopped = warnings.some(({ severity }) => severity === 'error');
    const faults = [
      ...(unsound.length > 0 ? [`The checks of ${formatList(unsound, 10)} cannot be trusted.`] : []),
      ...(unfinished.length > 0 ? [`The judge checks of ${formatList(unfinished, 10)} are not verified.`] : []),
    ];
    if (!flags.json)
      print(
        faults.length > 0
          ? styled('red', faults.join(' '))
          : styled('green', `Verified ${plural(scenarios.length, 'scenario')}.`),
      );
    return stopped ? 3 : Number(unsound.length > 0);
  });
}

function hasError({ findings }: Verification): boolean {
  return findings.some(({ severity }) => severity === 'error');
}

function isSound(scenario: Verification): boolean {
  return !hasError(scenario) && !scenario.isUnfinished;
}

function toEntry(scenario: Verification): [string, unknown] {
  const findings = scenario.findings.map(({ severity, code, message }) => ({ severity, code, message }));
  return [scenario.name, { sound: isSound(scenario), probes: scenario.probes, judge: scenario.judge, findings }];
}

function formatScenario({ name, probes, judge, isUnfinished }: Verification): Line[] {
  const words = { pass: 'passes', fail: 'fails', error: 'error', unknown: 'passes' };
  const rows = probes.map((probe): Line[] => {
    const [first, ...others] = probe.reasons;
    const more = others.length > 0 ? ` (and ${others.length} more)` : '';
    const remark =
      probe.verdict === 'unknown'
        ? `not counting ${isUnfinished ? 'the judge, which was not asked' : 'checks that a sample cannot test'}`
        : `${clip(first ?? '', 100)}${more}`;
    return [
      ['  ', isExpected(probe) ? styled('green', '✓') : styled('yellow', '!'), ` ${probe.name}`],
      words[probe.verdict],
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
    : verdict === 'fail';
}
