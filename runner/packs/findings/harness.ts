import { formatList } from '../../common/units.ts';
import { fingerprintFiles } from '../../harness/fingerprints.ts';
import type { FileContent } from '../../schema/files.ts';
import { describeManifest, isManifest } from '../../schema/packs/manifest.ts';
import type { Report } from '../../schema/report.ts';

/** How the harness that a run had differs from what the pack gives today. */
export interface HarnessMatch {
  /** Sentences that name the files. */
  differences: string[];
  /** Every file of both was compared, so that no difference means the same harness. */
  isWhole: boolean;
  /** Files of the run that the pack has as they were, and that a trial would not get today. */
  unselected?: string[];
}

/**
 * `today` is the harness for the run's host if that is known, and otherwise `shipped` is searched by path. `read` gives
 * the pack's copy of a file that the run had.
 */
export function matchHarness(
  { harness }: Report,
  read: (file: string) => Buffer | undefined,
  shipped: FileContent[],
  today?: FileContent[],
): HarnessMatch {
  const had = (harness?.files ?? []).flatMap(({ path, file, state, executable = false }) => {
    const content = state === 'whole' ? read(file) : undefined;
    return content ? { path, content, executable } : [];
  });
  const isWhole = today !== undefined && fingerprintFiles(had) === harness?.fingerprint;
  const now = new Map((today ?? shipped).map((file) => [file.path, file]));
  const paths = new Set(harness?.files.map(({ path }) => path));
  const edited = had.flatMap((file) => {
    const other = now.get(file.path);
    return other && describeContent(other) !== describeContent(today ? file : { ...other, content: file.content })
      ? other
      : [];
  });
  const name = (files: FileContent[]): string[] => files.map(({ path, source = path }) => source);
  const unselected = had.flatMap(({ path, content }) =>
    today && !now.has(path) && shipped.some((file) => file.path === path && file.content.equals(content)) ? path : [],
  );
  const groups = {
    'The run had another version of': name(edited),
    'The run did not have': name(harness && today ? today.filter(({ path }) => !paths.has(path)) : []),
    'The pack no longer has': today ? [...paths].filter((path) => !now.has(path) && !unselected.includes(path)) : [],
  };
  const differences = Object.entries(groups).flatMap(([words, names]) =>
    names.length > 0 ? `${words} ${formatList(names)}.` : [],
  );
  return { differences, isWhole, unselected };
}

function describeContent(file: FileContent): string {
  return (isManifest(file.path) && describeManifest(file.content)) || fingerprintFiles([file]);
}
