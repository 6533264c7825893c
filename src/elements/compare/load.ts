import { decodeText } from '../../../runner/common/text.ts';
import type { Verdict } from '../../../runner/schema/trial.ts';
import type { RunSummary } from '../../../runner/stats/summary.ts';
import type { HarnessFile } from '../../../runner/wording/harness-diff.ts';
import { href, runRoute } from '../../data/links.ts';
import { fetchOk } from '../dom.ts';

/** `/runs/<id>/summary.json`. */
export interface PublishedSummary extends RunSummary {
  /** `route` leads to the text. Absent when the report does not record its harness. */
  harnessFiles?: (Omit<HarnessFile, 'text'> & { route?: string })[];
  trials: { scenario: string; verdicts: [i: number, verdict: Verdict][] }[];
}

export async function loadSummary(runId: string): Promise<PublishedSummary> {
  return (await fetchOk(href(`${runRoute(runId)}summary.json`))).json();
}

/** A run's harness, with the texts of those files that the other run does not have too. */
export function loadHarness(run: PublishedSummary, other: PublishedSummary): Promise<HarnessFile[]> {
  const hashes = new Map(other.harnessFiles?.map(({ path, hash }) => [path, hash]));
  return Promise.all(
    (run.harnessFiles ?? []).map(async ({ route, ...file }) => {
      if (route === undefined || hashes.get(file.path) === file.hash) return file;
      return { ...file, text: decodeText(new Uint8Array(await (await fetchOk(href(route))).arrayBuffer())) };
    }),
  );
}
