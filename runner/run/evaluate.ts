import type { Host } from '../hosts/host.ts';
import { describeFault } from '../schema/describe/trial.ts';
import { plural } from '../schema/describe/units.ts';
import { type Diagnostic, throwIfErrors, warning } from '../schema/diagnostic.ts';
import type { Plan } from '../schema/plan.ts';
import type { Trial } from '../schema/trial.ts';
import type { Shelf, StoredRun } from '../store/runs.ts';
import { executeJobs, type KeptSandbox } from './execute.ts';
import { checkSessionCap, listJobs } from './jobs.ts';
import type { EvalOptions } from './options.ts';
import { connectHost, type Preparation, prepareRun } from './prepare.ts';
import { clearLeftovers } from './resume.ts';
import { planSides, type Side } from './sides.ts';
import { gradeStoredSessions, openTrack, stageSide, type Track } from './tracks.ts';

export interface Evaluation {
  /** The run, or the candidate of `against`. */
  run: StoredRun;
  /** The other run of `against`. */
  base?: StoredRun;
  /** The trial whose fault stopped the run. */
  outage?: Trial;
  /** Under `keep`. */
  sandboxes: KeptSandbox[];
}

/** Sees the plan before anything is stored or paid for. It returns warnings, or refuses by throwing. */
export type Approver = (plan: Plan, shelf: Shelf) => Diagnostic[];

/** Runs an eval and stores it. Throws `InputError` or `EnvironmentError` when it cannot go ahead. */
export async function evaluate(options: EvalOptions = {}, approve: Approver = () => []): Promise<Evaluation> {
  const preparation = await prepareRun(options);
  const { shelf, settings, materials, resumed, opponent, lab } = preparation;
  const tracks: Track[] = [];
  let host: Host | undefined;
  try {
    const ended = resumed ? await clearLeftovers(resumed) : 0;
    const message = `Ended ${plural(ended, 'process', 'processes')} that the dead run left running`;
    if (ended > 0) options.onEvent?.({ type: 'warnings', warnings: [warning('leftovers-ended', message)] });
    const own = await stageSide(preparation, false);
    const other = opponent ? await stageSide(preparation, true) : own;

    host = await connectHost(preparation);
    const sides = planSides(preparation, host, options.label);
    const { plan, earlier } = sides.at(-1) as Side;
    const capped = checkSessionCap(settings, listJobs(sides).length, materials.length);
    throwIfErrors(capped);
    const warnings = [...preparation.warnings, ...host.warnings, ...approve(earlier?.plan ?? plan, shelf), ...capped];
    options.onEvent?.({ type: 'warnings', warnings });

    lab.signal.throwIfAborted();
    for (const side of sides) tracks.push(await openTrack(shelf, side, side.role === 'base' ? other : own));
    return await runTracks(preparation, host, tracks, options);
  } catch (thrown) {
    for (const track of tracks) abandon(track);
    throw thrown;
  } finally {
    await host?.close();
    lab.close();
  }
}

async function runTracks(
  preparation: Preparation,
  host: Host,
  tracks: Track[],
  options: EvalOptions,
): Promise<Evaluation> {
  for (const track of tracks) await gradeStoredSessions(preparation.lab, track);
  const jobs = listJobs(tracks);
  const { plan } = tracks.at(-1) as Track;
  options.onEvent?.({ type: 'start', plan, trials: jobs.length, modelSource: host.modelSource });
  const { outage, sandboxes } = await executeJobs(preparation, host, { tracks, jobs }, options);
  const status = outage ? 'stopped' : preparation.lab.signal.aborted ? 'interrupted' : 'complete';
  const reason = outage && describeFault(outage.fault, outage.error ?? '');
  const runs = tracks.map(({ writer }) => writer.finish(status, reason));
  return { run: runs.at(-1) as StoredRun, base: runs.at(-2), outage, sandboxes };
}

function abandon({ writer }: Track): void {
  try {
    writer.finish('stopped', 'the run could not go on storing its trials');
  } catch {
    // With a full disk the plan still says "running", and readers take the trials from their own records.
  }
}
