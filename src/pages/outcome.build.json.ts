import { warning } from '../../runner/schema/diagnostic.ts';
import { sum } from '../../runner/stats/interval.ts';
import { getRuns } from '../data/runs.ts';

/** What `trialbook site` prints. Like every `*.build.json`, it is not published. */
export async function GET(): Promise<Response> {
  const { runs, unreadable } = await getRuns();
  return Response.json({
    runs: runs.length,
    trials: sum(runs.flatMap(({ outline }) => outline.scenarios.map(({ trials }) => trials.length))),
    warnings: unreadable.map(({ problem: { code, message, at, next } }) =>
      warning(code, `A run is left out of the site. ${message}`, { at, next }),
    ),
  });
}
