const KiB = 1024;
const MiB = 1024 * KiB;

/** Every bound on untrusted input. docs/security.md lists them with what happens beyond each. */
export const LIMITS = {
  documentBytes: 4 * MiB,
  documentDepth: 100,
  reportBytes: 256 * MiB,
  /** Of one scenario file. */
  cases: 5000,
  /** A change that could be any of more calls than this is put down to none. */
  changeSteps: 20,
  /** Of `eval.checks`, with those in its files. */
  sharedChecks: 1000,
  /** Of one sample. */
  steps: 1000,
  /** Of one stubbed program, one mocked tool, or the user's replies. */
  standInEntries: 1000,
  /** The calls of one trial to its stand-ins that are recorded. */
  standInCalls: 10_000,
  arms: 20,
  /** Of one ablation. */
  sections: 500,
  /** What one `import` holds in memory before it writes. */
  importedScenarios: 10_000,
  importedBytes: 256 * MiB,
  /** The files of a commit that `add` makes a scenario of. */
  commitFiles: 1000,
  /** Each has a page in the one file. */
  exportedTrials: 2000,
  exportedBytes: 256 * MiB,
  fixtureBytes: 1024 * MiB,
  fixtureFiles: 100_000,
  fixtureDepth: 32,
  harnessBytes: 64 * MiB,
  /** How much of a scenario's git-ignored files is searched for in a trial's evidence. */
  privateBytes: 16 * MiB,
  /** Entries in a sandbox when its changes are frozen. */
  sandboxEntries: 500_000,
  /** One line of a host's event stream. */
  lineBytes: 32 * MiB,
  /** Each of a process's stdout and stderr. */
  outputBytes: 16 * MiB,
  transcriptBytes: 64 * MiB,
  /** A past session that has to be read at once: one JSON document, or a compressed file. */
  sessionBytes: 256 * MiB,
  /** One text of one stored transcript event. */
  eventChars: 256 * KiB,
  /** What a call is about. Its input has the rest. */
  targetChars: 1000,
  checkedFileBytes: 32 * MiB,
  regexMs: 2000,
  /** The evidence of one call to the judge: about 130,000 tokens. */
  judgedChars: 400_000,
  judgeMs: 300_000,
  /** How long a run keeps trying a provider that is down or rate-limiting. */
  outageMs: 300_000,
  storedFileBytes: 2 * MiB,
  storedFiles: 200,
  /** The largest fixture whose text is stored, and the largest file of it. */
  shownFixtureFiles: 20,
  shownFixtureBytes: 32 * KiB,
  patchBytes: 32 * MiB,
  /** Changed paths that a trial's record lists and its patch holds. */
  changes: 2000,
} as const;
