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
  /** A page stays the same while its `cacheKey` does. One without a key is rendered by every build. */
  pages: { path: string; cacheKey?: string }[];
  /** Evidence is copied from `source`: through Astro it would cost more than the pages do. */
  downloads: { path: string; source: string; stamp: string }[];
}

/** `Styles` is a record of Astro's, which the command passes on unread. */
export interface RendererCalls<Styles = unknown> {
  /** Comes first. */
  open(styles: Styles): Promise<void>;
  /** Takes the serialised entries of the content collections, from an earlier build or from other threads. */
  restore(parts: Uint8Array[]): Promise<void>;
  /** Keeps the entries of these folders alone, reads those whose stamp is new, and returns them serialised. */
  load(stamps: Map<string, string>): Promise<Uint8Array>;
  list(): Promise<SiteListing>;
  render(paths: string[]): Promise<Uint8Array[]>;
}
