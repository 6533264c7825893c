import type { Diagnostic } from '../common/diagnostic.ts';

// What `trialbook site` and the threads of its renderer say to each other.

export interface SiteSummary {
  runs: number;
  trials: number;
  packs: number;
  warnings: Diagnostic[];
}

export interface SiteListing {
  summary: SiteSummary;
  /** The entries of the content collections, serialised. */
  entries: Uint8Array;
  /** A page stays the same while its `cacheKey` does. One without a key is rendered by every build. */
  pages: { path: string; cacheKey?: string }[];
  /** Evidence is copied from `source`: through Astro it would cost more than the pages do. */
  downloads: { path: string; source: string; stamp: string }[];
}

/** `Styles` is a record of Astro's, which the command passes on unread. */
export interface RendererCalls<Styles = unknown> {
  /** Comes first. Takes the entries of an earlier build or of another thread, if there are any. */
  open(styles: Styles, entries: Uint8Array | undefined): Promise<void>;
  /** Brings the entries up to date with the content folder. */
  list(): Promise<SiteListing>;
  render(paths: string[]): Promise<Uint8Array[]>;
}
