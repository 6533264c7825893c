/** A file held in memory, with its path from the root of a sandbox. */
export interface FileContent {
  path: string;
  content: Buffer;
  executable: boolean;
  /** Where the project has it, if not at `path`, as with a plugin's file or a hidden one. */
  source?: string;
  /** The path of the file that it is a link to. */
  linksTo?: string;
  /** The project's git ignores it, so a run stores only its name and hash. */
  private?: boolean;
  /** It is the project's code, which the instructions only import, so a fixture's own copy stays. */
  yields?: boolean;
}

/** The files of a harness that are laid over a fixture. */
export function pickLaid(harness: readonly FileContent[], isInFixture: (path: string) => boolean): FileContent[] {
  return harness.filter(({ path, yields }) => !(yields && isInFixture(path)));
}

/** The instructions under test, as the host receives them. */
export interface Harness {
  /** Sorted by path. */
  files: FileContent[];
  fingerprint: string;
  /** Of the sources that `files` were built from; absent when that is not known. */
  sourceFingerprint?: string;
  /** The sources changed since the build. */
  stale: boolean;
}

export type FileStep = ({ action: 'write' } & FileContent) | { action: 'delete'; path: string };

/** One step of a sample. `value` is a command, a skill's name, a path, or the name of a mocked tool with its `input`. */
export type SampleStep =
  FileStep | { action: 'shell' | 'skill' | 'read' | 'tool'; value: string; input?: Record<string, unknown> };

/** What a sample does and says in one turn. */
export interface SampleTurn {
  steps: SampleStep[];
  answer: string;
}
