import { hasResult } from '../../schema/trial.ts';
import type { Slot } from '../../store/slots.ts';
import { type Job, nameJob, nameRole, type Policy } from './policy.ts';

/** Every slot in every arm. The arms take turns to go first, so none gains by order. */
export function fixedTrials(slots: Slot[], arms: number): Policy {
  const jobs = slots.flatMap((slot) =>
    Array.from({ length: arms }, (_, turn): Job => {
      const arm = (slot.i + turn) % arms;
      return { ...slot, arm, role: nameRole(arm, arms) };
    }),
  );
  return {
    next(results, running) {
      // A resumed run tries again what was not graded.
      const over = results.filter(({ trial, isEarlier }) => !isEarlier || (trial && hasResult(trial)));
      const taken = new Set([...over.map(({ job }) => job), ...running].map(nameJob));
      return jobs.filter((job) => !taken.has(nameJob(job)));
    },
  };
}
