import { formatNumber, plural } from '../../../common/units.ts';
import type { PolicyDefinition } from '../definition.ts';

/** The policy of `trialbook ablate`. */
export const ablation: PolicyDefinition = {
  kind: 'ablation',
  arm: 'halves',
  // It has no base, and a gate of its own on harmful sections.
  isGated: () => false,
  async open({ settings, scenarios, harness, seed }) {
    const { listMeasured } = await import('../../../stats/experiments/ablation.ts');
    const { estimateSessions } = await import('../../../wording/ablation.ts');
    const { chooseSections } = await import('../../ablation/sections.ts');
    const { randomHalves } = await import('../halves.ts');
    const { markUnchecked } = await import('../../ablation/unchecked.ts');
    const { sections, warnings } = markUnchecked(chooseSections(harness, settings.files), harness, scenarios);
    const measured = listMeasured(Object.fromEntries(scenarios.map((one) => [one.name, one])), sections, settings.rule);
    const sessions = estimateSessions(sections.length, scenarios.length);
    const size = `${plural(sections.length, 'section')} and ${plural(scenarios.length, 'scenario')}`;
    return {
      start: () => randomHalves({ scenarios: measured, sections: sections.length, seed }),
      sections,
      warnings,
      usual: { sessions, words: `${size} usually take about ${formatNumber(sessions)}` },
    };
  },
};
