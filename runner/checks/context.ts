import type { ProcessResult } from '../process/run.ts';
import type { CheckResult, Evidence } from '../schema/check-result.ts';
import type { FileContent } from '../schema/files.ts';
import type { StoredFile } from '../schema/stored-file.ts';
import type { Transcript } from '../schema/transcript.ts';
import type { Tree } from '../schema/tree.ts';
import type { Change } from '../schema/trial.ts';

/** What a check can look at. All of it is the real content; only what a check quotes or keeps is redacted. */
export interface CheckContext {
  /** Without files, reading `sandbox`, `baseline`, `frozen` or `diff` throws, and the check says what it lacks. */
  hasFiles: boolean;
  /** Without files: those of some paths that git ignores. */
  listIgnored?(paths: string[]): Promise<string[]>;
  /** The sandbox as it is now: with the hidden files, and whatever earlier checks wrote. */
  sandbox: string;
  baseline: { tree: Tree; links: ReadonlyMap<string, string>; read?(path: string): Buffer | undefined };
  hidden: readonly FileContent[];
  harness: ReadonlyMap<string, Buffer>;
  /** The harness is an older one, or none, so a file of today's harness may be absent from the baseline. */
  harnessMayLack: boolean;
  /** The sandbox when the agent stopped, and how that differs from the baseline. */
  frozen: { tree: Tree; changes: readonly Change[]; ignoredChanges: readonly Change[] };
  /** Git's patch of those changes, and the two sides of each file in it. */
  diff: { content: Buffer; pairs: readonly ChangedFile[] };
  answer: { text: string; cut: boolean };
  transcript?: Transcript;
  run(argv: readonly string[], timeoutMs: number, variables?: readonly string[]): Promise<ProcessResult>;
  /** Runs `use` while these paths are as the agent found them. */
  withRestored<Result>(
    isRestored: (path: string) => boolean,
    use: (restored: string[]) => Promise<Result>,
  ): Promise<Result>;
  /** What the judge made of one of the scenario's criteria. They are all asked before any check runs. */
  judge(check: object): Finding;
  redact(text: string): string;
  /** Hides the machine's paths alone, as the stored evidence does. */
  scrub(text: string): string;
  keepFile(file: { path: string; content: Buffer; bytes: number }): StoredFile;
  keepOutput(text: string, cut: boolean): StoredFile;
}

export interface ChangedFile {
  path: string;
  before?: { content: Buffer };
  after?: { content: Buffer };
}

export interface Finding {
  verdict: CheckResult['verdict'];
  /** A type may add keys of its own, which are stored as they are. */
  evidence: Evidence & Record<string, unknown>;
}

/** How many paths or positions a check's evidence lists. */
export const LISTED = 100;

export function passIf(passed: boolean): Finding['verdict'] {
  return passed ? 'pass' : 'fail';
}
