import type { Plan } from '../schema/plan.ts';
import type { Attempt, Trial } from '../schema/trial.ts';
import { isGraded } from '../schema/trial.ts';
import type { Slot } from '../store/slots.ts';

/** One trial of one arm. */
export interface Job extends Slot {
  /** From 0. */
  arm: number;
  /** Set when there are several arms. The first is the base. */
  role?: 'base' | 'candidate';
}

/** A job that is over. It has no trial if it was interrupted. */
export interface JobResult {
  job: Job;
  trial?: Trial;
}

/** Chooses the trials to run. */
export interface Policy {
  /** Stored with each arm's run. */
  record: NonNullable<Plan['policy']>;
  /** The next round, in order, and none once the experiment is over. It must depend on the results alone. */
  next(results: readonly JobResult[]): Job[];
}

/** Every slot in every arm, in one round. The arms take turns to go first, so none gains by order. */
export function fixedTrials(slots: Slot[], roles: Job['role'][]): Policy {
  const name = ({ arm, scenario, i }: Job): string => `${arm}/${scenario}/${i}`;
  const jobs = slots.flatMap((slot) =>
    roles.map((_, turn): Job => {
      const arm = (slot.i + turn) % roles.length;
      return { ...slot, arm, role: roles[arm] };
    }),
  );
  return {
    record: { kind: 'fixed' },
    next(results) {
      const over = new Set(results.map(({ job }) => name(job)));
      return jobs.filter((job) => !over.has(name(job)));
    },
  };
}

/** What the arms' earlier attempts have settled. A trial that was not graded is still to run. */
export function listSettled(attemptsByArm: (readonly Attempt[])[]): JobResult[] {
  return attemptsByArm.flatMap((attempts, arm) =>
    attempts
      .filter(({ trial }) => isGraded(trial))
      .map(({ scenario, trial }) => ({ job: { scenario, i: trial.i, arm }, trial })),
  );
}
