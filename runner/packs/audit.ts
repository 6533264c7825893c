import { dirname, join } from 'node:path';
import { type Diagnostic, EnvironmentError, error, InputError } from '../common/diagnostic.ts';
import { isWithin } from '../common/safe-path.ts';
import { formatList, plural } from '../common/units.ts';
import { appointJudge, checkJudgeStop, type Fallback, identifyJudge } from '../grading/judge/open.ts';
import { isHostPath } from '../harness/paths.ts';
import type { Obstacle } from '../machine/bubblewrap.ts';
import { findIsolationObstacle } from '../machine/machine.ts';
import { listCommands } from '../project/scenario.ts';
import type { Project } from '../project/types.ts';
import { Workspace } from '../sandbox/workspace.ts';
import type { FileContent } from '../schema/files.ts';
import { type Audit, type AuditFinding, hasReport, PACK_FORMAT, type PackScenario } from '../schema/packs/snapshot.ts';
import { findBaseReport, isByAtlante } from '../schema/report.ts';
import { FORMAT_VERSION } from '../schema/trial.ts';
import { type JudgePreview, previewJudge } from '../spending/judge-estimate.ts';
import { type Meter, meterJudge } from '../spending/meter.ts';
import { writeAudit } from '../store/pack-writer.ts';
import type { StoredSnapshot } from '../store/packs.ts';
import { readStored } from '../store/read-json.ts';
import type { StoredRun } from '../store/runs.ts';
import { storedReportSchema } from '../store/versions/pairs.ts';
import { openRunContext, type RunContext } from '../trial/context.ts';
import type { ScenarioInputs } from '../trial/inputs.ts';
import { prepareScenarios } from '../trial/prepare.ts';
import { readStoredHarness, wasChecked } from '../trial/rebuild.ts';
import { createFinding, nameTrial } from './findings/finding.ts';
import { auditTrial, type Replayed } from './findings/replayed.ts';
import { restorePack } from './restore.ts';
import { readShipped } from './shipped.ts';

export interface AuditOptions {
  signal: AbortSignal;
  maxCost?: number;
  /** Called before any command runs. `obstacle` is why they will not be isolated. */
  onPlan(scenarios: Pick<PackScenario, 'name' | 'commands'>[], obstacle: Obstacle | undefined): void;
  onTrial(replayed: Replayed): void;
  onWarnings(warnings: Diagnostic[]): void;
}

/** Applies each reported patch to the shipped fixture, runs the shipped checks, and stores whether the verdicts agree. */
export async function auditPack(project: Project, stored: StoredSnapshot, options: AuditOptions): Promise<Audit> {
  const { name, report, digest } = requireReport(stored);
  const meter = meterJudge(project.eval.budget, options.maxCost);
  const obstacle = await findIsolationObstacle();
  const { signal } = options;
  const context = await openRunContext({
    root: project.root,
    hidden: [project.content],
    isolate: !obstacle,
    untrusted: true,
    signal,
  });
  try {
    const folder = context.workspace.createFolder();
    restorePack(stored, folder);
    const file = join(folder, report.path ?? '');
    const run = { folder: dirname(file), report: readStored(file, storedReportSchema, FORMAT_VERSION) };
    const results = await replayRun(context, project, run, { folder, name }, { ...options, obstacle, meter });
    const base = findBaseReport(run.report);
    const again =
      base && !context.judge?.refusal
        ? await replayRun(
            context,
            project,
            { ...run, report: base },
            { folder, name, isBase: true },
            { ...options, obstacle, meter },
          )
        : [];
    results.push(...again);
    // An audit that the judge did not finish would be stored as if the report could not be replayed.
    const stop = checkJudgeStop(context);
    options.onWarnings(meter.warnOfUnpriced());
    if (stop.length > 0) throw new EnvironmentError(stop);
    const replayed = results.filter(({ outcome }) => outcome !== 'skipped').length;
    const remarks = results.flatMap(({ remark }) => remark ?? []);
    // A harness file anywhere else than in a host's own places could sway a check.
    const odd = run.report.harness?.files.map(({ path }) => path).filter((path) => !isHostPath(path)) ?? [];
    if (replayed > 0 && odd.length > 0) remarks.push(`The report's harness put ${formatList(odd)} in each sandbox.`);
    if (replayed > 0 && isByAtlante(run.report)) {
      remarks.push(
        "They were replayed from the diffs that Atlante wrote, without the harness or the host's own files.",
      );
    }
    if (replayed > 0 && obstacle) remarks.push("The pack's commands ran without isolation.");
    const audit: Audit = {
      formatVersion: PACK_FORMAT,
      digest,
      auditedAt: new Date().toISOString().replace(/\.\d+/, ''),
      isolated: !obstacle,
      replayed,
      trials: results.length,
      reproduced: findReproduced(results, remarks),
    };
    context.workspace.requireRoom();
    writeAudit(stored.folder, audit);
    return audit;
  } finally {
    await context.close();
  }
}

/** Says what `auditPack` would ask of a judge, and runs none of the pack's commands. */
export async function previewAudit(project: Project, stored: StoredSnapshot, maxCost?: number): Promise<JudgePreview> {
  const { name, report } = requireReport(stored);
  const workspace = new Workspace(project.root);
  try {
    const folder = workspace.createFolder();
    restorePack(stored, folder);
    const { scenarios: reported, base } = readStored(
      join(folder, report.path ?? ''),
      storedReportSchema,
      FORMAT_VERSION,
    );
    const scenarios = (await readShipped(folder, name)).inputs.map(({ scenario }) => scenario);
    const works = scenarios.flatMap(({ name, checks }) =>
      [reported, base]
        .flatMap((side) => side?.[name]?.trials ?? [])
        .filter(wasChecked)
        .map(() => checks),
    );
    return previewJudge(project, identifyJudge(project, scenarios, chooseFallback(project)), works, maxCost);
  } finally {
    workspace.close();
  }
}

function requireReport({ snapshot }: StoredSnapshot): StoredSnapshot['snapshot'] {
  const { name, version, report } = snapshot;
  if (hasReport(snapshot)) return snapshot;
  const next = 'Its author can add one with: trialbook packs attach';
  throw new InputError(error('no-report', `${name}@${version} has nothing to audit. ${report.explanation}`, { next }));
}

/** An audit spends nothing unless the project that runs it names a judge. */
function chooseFallback({ eval: { judge, host } }: Project): Fallback {
  return { host: judge?.model && host };
}

async function replayRun(
  context: RunContext,
  project: Project,
  run: StoredRun,
  pack: { folder: string; name: string; isBase?: boolean },
  { onPlan, onTrial, obstacle, meter }: AuditOptions & { obstacle?: Obstacle; meter: Meter },
): Promise<Replayed[]> {
  const reported = new Map(Object.entries(run.report.scenarios));
  const harness = isByAtlante(run.report) ? [] : readStoredHarness(run);
  const all = (await readShipped(pack.folder, pack.name)).inputs;
  const inputs = harness ? all.filter(({ scenario }) => reported.has(scenario.name)) : [];
  if (!pack.isBase)
    onPlan(
      inputs.map(({ scenario }) => ({ name: scenario.name, commands: listCommands(scenario) })),
      obstacle,
    );
  if (!pack.isBase) {
    appointJudge(
      context,
      project,
      inputs.map(({ scenario }) => scenario),
      chooseFallback(project),
      meter,
    );
    await context.judge?.connect();
  }
  const results: Replayed[] = [];
  for (const [name, { trials }] of reported) {
    const input = inputs.find(({ scenario }) => scenario.name === name);
    const reason = findObstacle(harness, input);
    const [prepared] =
      input && harness && !reason
        ? await prepareScenarios(context, [input], harness, pack.isBase ? 'other' : 'own')
        : [];
    for (const trial of trials.filter(wasChecked)) {
      const found = prepared
        ? await auditTrial(context, prepared, run, trial)
        : { outcome: 'skipped' as const, reason };
      context.signal.throwIfAborted();
      if (context.judge?.refusal) return results;
      const result = {
        ...found,
        scenario: pack.isBase ? `${name} without the pack` : name,
        i: trial.i,
        verdict: trial.verdict,
        isBase: pack.isBase,
      };
      results.push(result);
      onTrial(result);
    }
  }
  return results;
}

/** Why no trial of a scenario can be replayed. */
function findObstacle(harness?: FileContent[], input?: ScenarioInputs): string | undefined {
  if (!harness) return 'the harness was not stored in full';
  if (!input) return 'the pack ships no such scenario';
  // With its own copy of a test in the harness, a report could make any patch pass.
  const replaced = [...input.fixture.tree.keys()].find((file) =>
    harness.some(({ path }) => (path === file ? !isHostPath(path) : isWithin(path, file) || isWithin(file, path))),
  );
  return replaced && `the report's harness replaces ${replaced} of the fixture`;
}

/** A pass that could not be replayed leaves the question open, as does a failure without the pack: it is what a forger would withhold. */
function findReproduced(results: Replayed[], remarks: string[]): AuditFinding {
  const differing = results.filter(({ outcome }) => outcome === 'differs');
  const skipped = results.filter(({ outcome }) => outcome === 'skipped');
  const details = [
    ...differing.map(({ scenario, i, reason }) => `${nameTrial(scenario, i)}: ${reason}.`),
    ...[...Map.groupBy(skipped, ({ reason }) => reason)].map(([reason, group]) => {
      const trials = group.map(({ scenario, i }) => nameTrial(scenario, i));
      return `${trials.length === 1 ? trials[0] : plural(trials.length, 'trial')} could not be replayed: ${reason}.`;
    }),
    ...remarks,
  ];
  const count = results.length - skipped.length;
  const replayed = `${count} of ${plural(results.length, 'trial')} ${count === 1 ? 'was' : 'were'} replayed`;
  if (differing.length > 0) {
    return createFinding('fails', `${replayed}, and ${differing.length} did not come out as reported.`, details);
  }
  if (count === 0) return createFinding('unknown', `${replayed}.`, details);
  return skipped.some(({ verdict, isBase }) => verdict === (isBase ? 'fail' : 'pass'))
    ? createFinding(
        'unknown',
        `${replayed} with the same verdicts, but some of the reported passes could not be.`,
        details,
      )
    : createFinding('holds', `${replayed} on the shipped fixtures, with the same verdicts.`, details);
}
