import { join } from 'node:path';
import { InputError } from '../schema/diagnostic.ts';
import { type Plan, planSchema } from '../schema/plan.ts';
import { type Attempt, attemptSchema, FORMAT_VERSION, type Note } from '../schema/trial.ts';
import { ATTEMPT_FILE, listNames, PLAN_FILE, TRIALS_FOLDER } from './layout.ts';
import { readStored } from './read-json.ts';

/** The records that a run's report is derived from. A damaged attempt counts as missing, with a warning in the plan. */
export function readRecords(folder: string): { plan: Plan; attempts: Attempt[] } {
  const plan = readPlan(folder);
  const attempts: Attempt[] = [];
  const damaged: Note[] = [];
  for (const scenario of Object.keys(plan.scenarios)) {
    for (const name of listNames(join(folder, TRIALS_FOLDER, scenario))) {
      const file = `${TRIALS_FOLDER}/${scenario}/${name}/${ATTEMPT_FILE}`;
      try {
        attempts.push(readStored(join(folder, file), attemptSchema, FORMAT_VERSION));
      } catch (thrown) {
        if (!(thrown instanceof InputError)) throw thrown;
        damaged.push({ code: 'damaged-attempt', message: `${file} is left out. ${thrown.message}.` });
      }
    }
  }
  const others = (plan.warnings ?? []).filter(({ code }) => code !== 'damaged-attempt');
  return { plan: damaged.length > 0 ? { ...plan, warnings: [...others, ...damaged] } : plan, attempts };
}

export function readPlan(folder: string): Plan {
  return readStored(join(folder, PLAN_FILE), planSchema, FORMAT_VERSION);
}
