import type { Workspace } from '../../sandbox/workspace.ts';
import type { FileContent } from '../../schema/files.ts';
import type { PackSource, Snapshot } from '../../schema/packs/snapshot.ts';
import type { PackLimits } from '../limits.ts';

export interface FetchContext {
  project: { root: string; content: string };
  workspace: Workspace;
  limits: PackLimits;
  /** Aborted by the user, or at the time limit. */
  signal: AbortSignal;
}

export interface Fetched {
  /** Sorted by path. */
  files: FileContent[];
  /** What was left out. */
  notes: string[];
  source: PackSource;
  /** The name of its folder or repository. `source` leaves out a place that may not be published. */
  placeName?: string;
  /** For a pack that names no version: its tag, or its commit. */
  placeVersion?: string;
  /** Set when a marketplace offers it. */
  offer?: Snapshot['offer'];
  /** Set for a marketplace. */
  plugins?: Snapshot['plugins'];
}
