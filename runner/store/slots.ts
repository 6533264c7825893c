import { compareText } from '../common/text.ts';
import type { Plan } from '../schema/plan.ts';

/** One trial of a run's plan. */
export interface Slot {
  scenario: string;
  i: number;
}

type Shape = Pick<Plan, 'meta' | 'shard'> & { scenarios: object };

/**
 * The trials that a run holds when whole, interleaved: trial 0 of each scenario by name, then trial 1. Shards deal
 * this list out like cards.
 */
export function listSlots({ meta, scenarios, shard }: Shape): Slot[] {
  return dealSlots(Object.keys(scenarios), meta.config.trials, shard);
}

export function dealSlots(scenarios: string[], trials: number, shard: Plan['shard']): Slot[] {
  const names = scenarios.toSorted(compareText);
  const slots = Array.from({ length: trials }, (_, i) => names.map((scenario) => ({ scenario, i }))).flat();
  return shard ? slots.filter((_, position) => position % shard.count === shard.index - 1) : slots;
}
