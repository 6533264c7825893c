import type { APIContext, GetStaticPathsResult } from 'astro';
import { isBinary } from '../../../../runner/common/text.ts';
import { sha256 } from '../../../../runner/schema/fingerprint.ts';
import { summarizeRun } from '../../../../runner/stats/summarize.ts';
import { readEvidence } from '../../../../runner/store/evidence.ts';
import { cacheKeyOf, downloadRoute, openRun, type RunSource } from '../../../data/run-source.ts';
import { getRuns } from '../../../data/runs.ts';
import type { PublishedSummary } from '../../../elements/compare/load.ts';

export async function getStaticPaths(): Promise<GetStaticPathsResult> {
  const { runs } = await getRuns();
  return runs.map(({ runId, source }) => ({ params: { id: runId }, props: { source }, cacheKey: cacheKeyOf(source) }));
}

/** What /compare/ loads of a run. With the hashes, it fetches only the files of the harness that differ. */
export function GET({ props }: APIContext<{ source: RunSource }>): Response {
  const run = openRun(props.source);
  const harnessFiles = run.report.harness?.files.map((stored) => {
    const { path, executable, state } = stored;
    if (state === 'private') return { path, executable, hash: stored.sha256, private: true };
    const content = readEvidence(run.folder, stored);
    const route = content && !isBinary(content) ? downloadRoute(run, stored) : undefined;
    return { path, executable, hash: content && sha256(content), route };
  });
  return Response.json({ ...summarizeRun(run.report), harnessFiles } satisfies PublishedSummary);
}
