import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../common/diagnostic.ts';
import type { Plan } from '../schema/plan.ts';
import { type Attempt, attemptSchema, FORMAT_VERSION, type Note } from '../schema/trial.ts';
import { ATTEMPT_FILE, listNames, PLAN_FILE, SESSION_FILE, TRIALS_FOLDER } from './layout.ts';
import { readStored } from './read-json.ts';
import { storedPlanSchema } from './versions/pairs.ts';

export interface Records {
  plan: Plan;
  attempts: Attempt[];
  /** Those of the attempts whose session was stored, and whose checks never ended. */
  ungraded: Attempt[];
}

/**
 * The records that a run's report is derived from. A damaged attempt counts as missing, with a warning in the plan.
 * In a run that `isLive`, a session whose checks are still running does not count yet.
 */
export function readRecords(folder: string, isLive = false): Records {
  const plan = readPlan(folder);
  const attempts: Attempt[] = [];
  const ungraded: Attempt[] = [];
  const damaged: Note[] = [];
  for (const scenario of Object.keys(plan.scenarios)) {
    for (const name of listNames(join(folder, TRIALS_FOLDER, scenario))) {
      const place = `${TRIALS_FOLDER}/${scenario}/${name}`;
      const isUngraded =
        existsSync(join(folder, place, SESSION_FILE)) && !existsSync(join(folder, place, ATTEMPT_FILE));
      if (isUngraded && isLive) continue;
      const file = `${place}/${isUngraded ? SESSION_FILE : ATTEMPT_FILE}`;
      try {
        const attempt = readStored(join(folder, file), attemptSchema, FORMAT_VERSION);
        attempts.push(attempt);
        if (isUngraded) ungraded.push(attempt);
      } catch (thrown) {
        if (!(thrown instanceof InputError)) throw thrown;
        damaged.push({ code: 'damaged-attempt', message: `${file} is left out. ${thrown.message}.` });
      }
    }
  }
  const others = (plan.warnings ?? []).filter(({ code }) => code !== 'damaged-attempt');
  return { plan: damaged.length > 0 ? { ...plan, warnings: [...others, ...damaged] } : plan, attempts, ungraded };
}

export function readPlan(folder: string): Plan {
  return readStored(join(folder, PLAN_FILE), storedPlanSchema, FORMAT_VERSION);
}
