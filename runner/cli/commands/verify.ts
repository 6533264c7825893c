import { clip } from '../../common/text.ts';
import { formatList, plural } from '../../common/units.ts';
import type { Probe } from '../../verify/probes.ts';
import { type Verification, type VerifyOptions, verifyScenarios } from '../../verify/verify.ts';
import { withSignals } from '../signals.ts';
import { formatTable, type Line, print, printDiagnostics, printJson, styled } from '../terminal.ts';

export function run(path: string | undefined, flags: VerifyOptions & { json?: boolean }): Promise<number> {
  return withSignals(async (signal) => {
    const { scenarios, warnings } = await verifyScenarios({ ...flags, path, signal });
    const unsound = scenarios.filter((scenario) => !isSound(scenario)).map(({ name }) => name);
    if (flags.json) printJson({ sound: unsound.length === 0, scenarios: Object.fromEntries(scenarios.map(toEntry)) });
    else print(...scenarios.flatMap(formatScenario));
    printDiagnostics([...warnings, ...scenarios.flatMap(({ findings }) => findings)]);
    if (unsound.length > 0 && !flags.json)
      print(styled('red', `The checks of ${formatList(unsound, 10)} cannot be trusted.`));
    else if (!flags.json) print(styled('green', `Verified ${plural(scenarios.length, 'scenario')}.`));
    return unsound.length > 0 ? 1 : 0;
  });
}

function isSound({ findings }: Verification): boolean {
  return findings.every(({ severity }) => severity !== 'error');
}

function toEntry(scenario: Verification): [string, unknown] {
  const findings = scenario.findings.map(({ severity, code, message }) => ({ severity, code, message }));
  return [scenario.name, { sound: isSound(scenario), probes: scenario.probes, findings }];
}

function formatScenario({ name, probes }: Verification): Line[] {
  const words = { pass: 'passes', fail: 'fails', error: 'error', unknown: 'passes' };
  const rows = probes.map((probe): Line[] => {
    const [first, ...others] = probe.reasons;
    const more = others.length > 0 ? ` (and ${others.length} more)` : '';
    const remark =
      probe.verdict === 'unknown' ? 'but for the checks that need a host' : `${clip(first ?? '', 100)}${more}`;
    return [
      ['  ', isExpected(probe) ? styled('green', '✓') : styled('yellow', '!'), ` ${probe.name}`],
      words[probe.verdict],
      styled('dim', remark),
    ];
  });
  return [styled('bold', name), ...formatTable(rows), ''];
}

function isExpected({ kind, name, verdict }: Probe): boolean {
  return kind === 'sample' && name.startsWith('pass')
    ? verdict === 'pass' || verdict === 'unknown'
    : verdict === 'fail';
}
