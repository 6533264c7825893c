import type { APIContext, GetStaticPathsResult } from 'astro';
import type { Verdict } from '../../../../runner/schema/trial.ts';
import { summarizeRun } from '../../../../runner/stats/summarize.ts';
import { readHarness } from '../../../data/harness.ts';
import { cacheKeyOf, openRun, type RunSource } from '../../../data/run-source.ts';
import { getRuns } from '../../../data/runs.ts';
import type { PublishedSummary } from '../../../elements/compare/load.ts';

export async function getStaticPaths(): Promise<GetStaticPathsResult> {
  const { runs } = await getRuns();
  return runs.map(({ runId, source }) => ({ params: { id: runId }, props: { source }, cacheKey: cacheKeyOf(source) }));
}

/** What /compare/ loads of a run. With the hashes, it fetches only the files of the harness that differ. */
export function GET({ props }: APIContext<{ source: RunSource }>): Response {
  const run = openRun(props.source);
  const harnessFiles = readHarness(run)?.map(({ text: _text, ...file }) => file);
  const trials = Object.entries(run.report.scenarios).map(([scenario, { trials }]) => ({
    scenario,
    verdicts: trials.map(({ i, verdict }): [number, Verdict] => [i, verdict]),
  }));
  return Response.json({ ...summarizeRun(run.report), harnessFiles, trials } satisfies PublishedSummary);
}
