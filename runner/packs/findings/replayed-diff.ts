import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { type FileDiff, findHostFolder, isAtlanteCheck, readReportDiff } from '../../atlante/report-diff.ts';
import type { Check } from '../../checks/registry.ts';
import { formatList } from '../../common/units.ts';
import { stampPath } from '../../disk/disk.ts';
import { applyPatch } from '../../sandbox/apply.ts';
import { freezeChanges } from '../../sandbox/freeze.ts';
import type { CheckResult } from '../../schema/check-result.ts';
import { decideVerdict } from '../../schema/score.ts';
import type { Trial } from '../../schema/trial.ts';
import { Bundle } from '../../store/bundle.ts';
import type { RunContext } from '../../trial/context.ts';
import { type PreparedScenario, type Sandbox, withSandbox } from '../../trial/prepare.ts';
import { withServices } from '../../trial/services.ts';
import { SetupFailure } from '../../trial/setup.ts';
import { gradeSandbox } from '../../trial/work.ts';
import { listReasons } from '../../wording/trial.ts';
import { type Comparison, describeDifference } from './comparison.ts';

interface Play extends Pick<Trial, 'verdict' | 'fault' | 'error'> {
  checks: CheckResult[];
  usedGit: Set<number>;
  /** Of the watched paths, those that a check wrote or removed. */
  written: string[];
  /** A file that the diff was taken against in another state than the fixture has it. */
  other?: string;
}

/**
 * Replays a trial of Atlante's from its inline diff. That is thinner evidence than a stored patch, with no hash of the
 * sandbox to confirm it, so a verdict that differs counts against the report only when nothing innocent explains it.
 */
export async function compareDiff(
  context: RunContext,
  prepared: PreparedScenario,
  host: string,
  trial: Trial,
): Promise<Comparison> {
  const skip = (reason: string): Comparison => ({ outcome: 'skipped', reason });
  const files = readReportDiff(trial.diff, host);
  if ('reason' in files) return skip(files.reason);
  const { checks, task } = prepared.scenario;
  const reported = trial.checks ?? [];
  if (reported.map(({ type }) => type).join() !== checks.map(({ type }) => type).join()) {
    return skip("it was graded with checks that differ from the pack's");
  }
  if (!checks.every(isAtlanteCheck)) return skip('it has checks that Atlante does not support');
  const folder = findHostFolder(host);
  const namesHostFolder = (value: unknown): boolean => folder !== undefined && JSON.stringify(value).includes(folder);
  const leftOut = `its checks may read ${folder}, which a replay leaves out`;
  if (namesHostFolder(checks.filter(({ type }) => type !== 'diff-allowlist'))) return skip(leftOut);

  const watched = files.flatMap(({ paths }) => paths);
  const play = (some: FileDiff[]): Promise<Play | string> => playDiff(context, prepared, some, watched);
  const whole = await play(files);
  if (typeof whole === 'string') return skip(whole);
  if (whole.verdict === trial.verdict) return { outcome: 'same' };
  const again = { ...trial, verdict: whole.verdict, fault: whole.fault, error: whole.error, checks: whole.checks };
  if (whole.verdict === 'infra-error') return skip(listReasons(again).join('; '));
  if (whole.other) return skip(`its diff starts from a different ${whole.other} than the one in the pack`);

  // Atlante takes the diff after the checks. One that writes only what is missing shows itself on the bare fixture.
  const bare = files.length > 0 && checks.some(({ type }) => type === 'command') ? await play([]) : whole;
  const written = [...new Set([...whole.written, ...(typeof bare === 'string' ? [] : bare.written)])];
  if (written.length > 0) {
    const rest = await play(files.filter(({ paths }) => !paths.some((path) => written.includes(path))));
    if (typeof rest !== 'string' && rest.verdict === trial.verdict) return { outcome: 'same' };
    return skip(`its diff mixes the agent's work with what the checks wrote to ${formatList(written)}`);
  }

  const doubts = whole.checks.flatMap((result, index) => {
    const before = reported[index];
    if (!before || before.verdict === result.verdict) return [];
    if (whole.usedGit.has(index)) return "a check runs git, and the agent's use of git is not in the diff";
    if (namesHostFolder([task.prompt, result.evidence.output])) return leftOut;
    return [findDoubt(before, result)];
  });
  const doubt = doubts.find(Boolean);
  // One check that surely fails belies a pass. A failure stands while one of its failed checks may be right.
  return doubt && (trial.verdict === 'fail' || doubts.every(Boolean)) ? skip(doubt) : describeDifference(trial, again);
}

/** Why a check may have come out otherwise for Atlante on the same work. */
function findDoubt(before: CheckResult, { type, verdict, evidence }: CheckResult): string | undefined {
  const { path = '', exists, baselineHash, cause } = evidence;
  if (verdict === 'error') return `${type}: ${cause}`;
  if (before.evidence.timedOut || evidence.timedOut) return 'a check ran out of time on only one of the machines';
  if (type !== 'file-contains' && exists === false && !extname(path)) return `a diff cannot show an empty ${path}/`;
  const isReadOtherwise =
    verdict === 'pass'
      ? type === 'file-contains' ||
        before.evidence.outputMatches !== undefined ||
        before.evidence.allow?.some((entry) => /[*?\\]|^\.\//.test(entry))
      : type === 'file-unchanged' && !baselineHash;
  return isReadOtherwise ? `Atlante reads its ${type} check differently from Trialbook` : undefined;
}

/** Applies the files' diffs to a fresh sandbox and grades it, or says why that cannot be done. */
function playDiff(
  context: RunContext,
  prepared: PreparedScenario,
  files: FileDiff[],
  watched: string[],
): Promise<Play | string> {
  const { task, checks } = prepared.scenario;
  const asAtlante = { ...prepared, scenario: { ...prepared.scenario, checks: checks.map(countIgnored) } };
  return withSandbox(context, prepared, (sandbox) =>
    withServices(context, task, sandbox, async ({ port, isOwn }): Promise<Play | string> => {
      const { folder, baseline } = sandbox;
      const other = files.find((file) => !startsFrom(sandbox, file))?.paths[0];
      const content = Buffer.from(files.map(({ text }) => text).join(''));
      const fault = await applyPatch(context.workspace, folder, content);
      if (fault !== undefined) return `its diff does not apply to the shipped fixture: ${fault}`;
      const frozen = await freezeChanges(folder, baseline, isOwn);
      const stamps = watched.map((path) => stampPath(join(folder, path)));
      const work = { task, frozen, port, diff: { content, pairs: [] }, answer: { text: '', cut: true } };
      const bundle = new Bundle('replay', context.createRedactor(folder));
      const grading = await gradeSandbox(context, asAtlante, sandbox, work, bundle, { traceGit: true });
      const written = watched.filter((path, index) => stampPath(join(folder, path)) !== stamps[index]);
      return { ...decideVerdict(grading.checks), checks: grading.checks, usedGit: grading.usedGit, written, other };
    }),
  ).catch((thrown) => {
    if (thrown instanceof SetupFailure) return `the setup command failed: ${thrown.message}`;
    throw thrown;
  });
}

/** Atlante's allowlist knows no ignore rules. */
function countIgnored(check: Check): Check {
  return check.type === 'diff-allowlist' ? { ...check, includeIgnored: true } : check;
}

function startsFrom({ folder, baseline }: Sandbox, { paths: [path], blob }: FileDiff): boolean {
  if (!blob || baseline.tree.get(path)?.kind !== 'file') return true;
  const content = readFileSync(join(folder, path));
  return createHash('sha1').update(`blob ${content.length}\0`).update(content).digest('hex').startsWith(blob);
}
