import { join } from 'node:path';
import { LIMITS } from '../common/limits.ts';
import { inspect } from '../disk/disk.ts';
import type { Frozen } from '../sandbox/freeze.ts';
import { ENDED_AT, type Transcript } from '../schema/transcript.ts';
import type { Trial } from '../schema/trial.ts';

/** Ends within this time of each other were noted together, which says nothing of when each call ran. */
const BATCH_MS = 3;

/**
 * Says of each change which calls were the first to end after the file was last written. A transcript does not show
 * what a script did, and this does.
 */
export function addSteps(frozen: Frozen, sandbox: string, transcript: Transcript | undefined): Frozen {
  const ends = (transcript?.events ?? [])
    .flatMap((event, step) => (event.type === 'tool' && event[ENDED_AT] ? { step, at: event[ENDED_AT] } : []))
    .sort((a, b) => a.at - b.at);
  if (ends.length === 0 || frozen.changes.length > LIMITS.changes) return frozen;
  const changes = frozen.changes.map((change) => {
    const written = change.change === 'deleted' ? undefined : inspect(join(sandbox, change.path))?.ctimeMs;
    const first = written === undefined ? undefined : ends.find(({ at }) => at >= Math.floor(written))?.at;
    if (first === undefined) return change;
    const steps = ends.flatMap(({ step, at }) => (at >= first && at <= first + BATCH_MS ? step : []));
    return steps.length > LIMITS.changeSteps ? change : { ...change, steps: steps.sort((a, b) => a - b) };
  });
  return { ...frozen, changes };
}

/** For a trial that was rebuilt from its patch. */
export function addStoredSteps(frozen: Frozen, { changes = [] }: Trial): Frozen {
  const stored = new Map(changes.map(({ path, steps }) => [path, steps]));
  return {
    ...frozen,
    changes: frozen.changes.map((change) =>
      stored.get(change.path) ? { ...change, steps: stored.get(change.path) } : change,
    ),
  };
}
