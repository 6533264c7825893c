import type { Change } from './trial.ts';

/** What lies at one path of a sandbox. */
export interface Entry {
  kind: Change['kind'];
  /** SHA-256 of a file's content or a link's target. Null for `other`, and for a changed file too large to store. */
  hash: string | null;
  executable: boolean;
  bytes: number;
  /** A file's permissions. */
  mode?: number;
  /** Set where ignore rules cover the path. The hash of a `stamped` file is its size and time, not its content. */
  ignored?: 'stamped' | 'hashed';
}

/** Everything but folders, by path from the root. */
export type Tree = Map<string, Entry>;
