import { readFileSync } from 'node:fs';
import type { Report } from '../../runner/schema/report.ts';
import type { StoredFile } from '../../runner/schema/stored-file.ts';
import { readEvidence } from '../../runner/store/evidence.ts';
import { readRun, type StoredRun } from '../../runner/store/runs.ts';
import type { EvidenceFile, Outline } from './collection/run-entry.ts';
import { slugOf } from './slug.ts';
import type { Extent } from './trial/extent.ts';

export interface Crumb {
  text: string;
  route: string;
}

/** Where a run lies on disk and on the site. The pages of a run need nothing else, be it the project's or a pack's. */
export interface RunSource {
  /** Its folder, or its report. */
  location: string;
  /** From `stampFolder`. */
  stamp: string;
  /** Its files of evidence that exist. */
  evidence: EvidenceFile[];
  /** Its report when the build began, if it was still going. */
  unfinished?: Report;
  /** The route that its trials lie under, with a slash at the end. */
  root: string;
  /** The way down to the run's own page, which is the last. */
  crumbs: Crumb[];
  /** Someone else ran it, so its scenarios have no pages here. */
  selfReported?: boolean;
}

/** `published` has the real path of each name in `evidence`. */
export type OpenRun = RunSource & StoredRun & { published: Map<string, string> };

export type TrialProps = {
  source: RunSource;
  scenario: string;
  i: number;
  extent: Extent;
  /** This is the second page of a trial whose first is folded. */
  isRest?: boolean;
  /** What an audit found against it. */
  objections?: string[];
};

let last: { key: string; run: Omit<OpenRun, keyof RunSource> } | undefined;

/** Reads the whole report. Pages render run by run, so remembering one is enough, and keeps memory flat. */
export function openRun(source: RunSource): OpenRun {
  const { location, stamp, unfinished, evidence } = source;
  const key = `${location}\0${stamp}`;
  if (last?.key !== key) {
    const run = unfinished ? { folder: location, report: unfinished } : readRun(location);
    last = { key, run: { ...run, published: new Map(evidence.map(({ file, source }) => [file, source])) } };
  }
  return { ...source, ...last.run };
}

/** As `readEvidence`, but a file that the collection has already found is not looked for again. */
export function readRunFile({ folder, published }: OpenRun, stored: StoredFile | undefined): Buffer | undefined {
  const source = stored && published.get(stored.file);
  return source === undefined ? readEvidence(folder, stored) : readFileSync(source);
}

/** For the `getStaticPaths` of a route that ends in `[scenario]/[i]`. `params` are the route's other parameters. */
export function listTrialPaths<Params>(
  source: RunSource,
  { scenarios }: Pick<Outline, 'scenarios'>,
  params: Params,
): { params: Params & { scenario: string; i: string }; props: TrialProps; cacheKey: string }[] {
  const cacheKey = cacheKeyOf(source);
  return scenarios.flatMap(({ name, trials }) =>
    trials.map(({ i, extent }) => ({
      params: { ...params, scenario: slugOf(name), i: String(i) },
      props: { source, scenario: name, i, extent },
      cacheKey,
    })),
  );
}

/** The second pages of those among `paths` that are folded. */
export function listRestPaths<Path extends { props: TrialProps }>(paths: Path[]): Path[] {
  return paths.flatMap((path) =>
    path.props.extent === 'folded' ? { ...path, props: { ...path.props, isRest: true } } : [],
  );
}

export function cacheKeyOf({ stamp, root, crumbs }: RunSource): string {
  return [stamp, root, ...crumbs.flatMap(({ text, route }) => [text, route])].join(' ');
}

export function downloadRoute({ root }: Pick<RunSource, 'root'>, stored: Pick<StoredFile, 'file'>): string {
  // Whatever a file was called, it is served as plain text or as bytes: its name keeps no dot but that ending's.
  const ending = stored.file.endsWith('.bin') ? 'bin' : 'txt';
  const name = stored.file
    .replace(/\.(txt|bin)$/, '')
    .replaceAll('/', '~~')
    .replaceAll('.', '~');
  return `raw/${root}${name.slice(-240)}.${ending}`;
}
