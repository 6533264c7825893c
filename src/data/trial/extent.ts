import { listFindings } from '../../../runner/schema/check-result.ts';
import type { StoredFile } from '../../../runner/schema/stored-file.ts';
import type { Trial } from '../../../runner/schema/trial.ts';

/**
 * How much of a trial its page holds. `whole` has all of it. `folded` has a part, and a second page that has all of it
 * and opens in its place. `cut` is too large for any page, so the rest is only in its downloads.
 */
export const EXTENTS = ['whole', 'folded', 'cut'] as const;

export type Extent = (typeof EXTENTS)[number];

const MiB = 2 ** 20;

/** In bytes of evidence. A pack's report could name one large file in every trial, so it has a limit in all. */
const MOST_BYTES = { whole: 200_000, folded: 16 * MiB, foldedInPack: 256 * MiB };

/** Gives the extent of each of a run's trials in turn. `measure` is a file's size on disk. */
export function createExtents(measure: (stored: StoredFile) => number, isPack: boolean): (trial: Trial) => Extent {
  let room = isPack ? MOST_BYTES.foldedInPack : Number.POSITIVE_INFINITY;
  return (trial) => {
    const outputs = (trial.checks ?? []).flatMap(listFindings).map(({ evidence }) => evidence.stored);
    const bytes = [trial.patch, trial.transcript, trial.answer, ...(trial.files ?? []), ...outputs].reduce(
      (sum, stored) => sum + (stored ? measure(stored) : 0),
      trial.diff?.length ?? 0,
    );
    if (bytes <= MOST_BYTES.whole) return 'whole';
    if (bytes > Math.min(room, MOST_BYTES.folded)) return 'cut';
    room -= bytes;
    return 'folded';
  };
}

/** What the parts of a trial's page need to know of its extent. */
export interface View {
  isWhole: boolean;
  /** The address of the page that has all of it, unless this is that page, or there is none. */
  rest?: string;
}

/** The address of an anchor, which this page may have left out. */
export function locateAnchor({ rest }: View, id: string, isShown: boolean): string | undefined {
  return isShown ? `#${id}` : rest && `${rest}#${id}`;
}
