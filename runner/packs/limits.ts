const MiB = 2 ** 20;

/** The bounds on one pack. docs/packs.md lists them. */
export const PACK_LIMITS = {
  /** A tarball, or what git fetches. */
  downloadBytes: 64 * MiB,
  unpackedBytes: 256 * MiB,
  files: 10_000,
  fetchMs: 300_000,
  /** Each has a page. */
  reportedTrials: 10_000,
};

export type PackLimits = typeof PACK_LIMITS;
