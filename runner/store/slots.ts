import { compareText } from '../common/text.ts';
import { isAdaptive } from '../schema/membership.ts';
import type { Plan } from '../schema/plan.ts';

/** One trial of a run's plan. */
export interface Slot {
  scenario: string;
  i: number;
}

type Shape = Pick<Plan, 'meta' | 'shard' | 'policy'> & {
  scenarios: Record<string, object & { trials?: { i: number }[] }>;
};

/**
 * The trials that a run holds when whole, interleaved: trial 0 of each scenario by name, then trial 1. Shards deal
 * this list out like cards. A run that chooses its trials plans those that it has, and at least one of each scenario.
 */
export function listSlots({ meta, scenarios, shard, policy }: Shape): Slot[] {
  if (!isAdaptive({ policy }))
    return [...dealSlots(Object.keys(scenarios), meta.config.trials, shard), ...listSettlingSlots({ meta, scenarios })];
  return Object.entries(scenarios).flatMap(([scenario, { trials }]) =>
    (trials?.length ? trials : [{ i: 0 }]).map(({ i }) => ({ scenario, i })),
  );
}

/** The trials beyond a fixed run's plan, which the regression gate ran to settle a scenario that looked broken. */
export function listSettlingSlots({ meta, scenarios }: Pick<Shape, 'meta' | 'scenarios'>): Slot[] {
  return Object.entries(scenarios).flatMap(([scenario, { trials = [] }]) =>
    trials.flatMap(({ i }) => (i < meta.config.trials ? [] : { scenario, i })),
  );
}

export function dealSlots(scenarios: string[], trials: number, shard: Plan['shard']): Slot[] {
  const names = scenarios.toSorted(compareText);
  const slots = Array.from({ length: trials }, (_, i) => names.map((scenario) => ({ scenario, i }))).flat();
  return shard ? slots.filter((_, position) => position % shard.count === shard.index - 1) : slots;
}
