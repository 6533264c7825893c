import { warning } from '../../runner/common/diagnostic.ts';
import type { SiteSummary } from '../../runner/schema/site.ts';
import { sum } from '../../runner/stats/interval.ts';
import { getRuns } from '../data/runs.ts';
import { getPacks } from '../packs/packs.ts';

/** What `trialbook site` prints. */
export async function describeSite(): Promise<SiteSummary> {
  const { runs, unreadable } = await getRuns();
  const { packs, unreadable: snapshots } = await getPacks();
  const leftOut = Object.entries({ run: unreadable, "pack's snapshot": snapshots });
  return {
    runs: runs.length,
    trials: sum(runs.flatMap(({ outline }) => outline.scenarios.map(({ trials }) => trials.length))),
    packs: packs.length,
    warnings: leftOut.flatMap(([noun, items]) =>
      items.map(({ problem: { code, message, at, next } }) =>
        warning(code, `A ${noun} is left out of the site. ${message}`, { at, next }),
      ),
    ),
  };
}
