import type { PolicyDefinition } from '../definition.ts';

/** Every trial of every scenario. Under the gate, a comparison then settles what looks broken. */
export const fixed: PolicyDefinition = {
  kind: 'fixed',
  isGated: (isAsked) => isAsked,
  async open({ settings: { arms, trials, shard, rule, isGated }, scenarios }) {
    const { dealSlots } = await import('../../../store/slots.ts');
    const { fixedTrials } = await import('../fixed.ts');
    const names = scenarios.map(({ name }) => name);
    const planned = fixedTrials(dealSlots(names, trials, shard), arms.length);
    if (!isGated || arms.length < 2 || shard) return { start: () => planned };
    const { settleBreaks } = await import('../settle-breaks.ts');
    return { start: () => settleBreaks(planned, { scenarios, arms: arms.length, trials, rule }) };
  },
};
