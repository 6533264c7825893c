import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { compareText } from '../common/text.ts';

/** A file of a run's harness. */
export interface HarnessFile {
  path: string;
  /** Absent when the file is binary, or its stored copy is missing. */
  text?: string;
  /** Of the stored bytes, which tells binary files and line ends apart. */
  hash?: string;
  executable?: boolean;
  /** Git ignores it, and `hash` is of the file itself. */
  private?: boolean;
}

export interface HarnessChange {
  path: string;
  change: 'added' | 'modified' | 'deleted';
  /** A unified diff; empty when `note` says why there is none. */
  patch: string;
  note?: string;
}

/** A diff takes time in the square of its edits. */
const MOST_EDITS = 4000;

/** The files that differ, sorted by path. */
export function diffHarness(base: readonly HarnessFile[], candidate: readonly HarnessFile[]): HarnessChange[] {
  const [before, after] = [index(base), index(candidate)];
  const paths = [...new Set([...before.keys(), ...after.keys()])].sort(compareText);
  return paths.flatMap((path) => diffFile(path, before.get(path), after.get(path)) ?? []);
}

function index(files: readonly HarnessFile[]): Map<string, HarnessFile> {
  return new Map(files.map((file) => [file.path, file]));
}

function diffFile(path: string, before?: HarnessFile, after?: HarnessFile): HarnessChange | undefined {
  const change = before ? (after ? 'modified' : 'deleted') : 'added';
  const explain = (note: string): HarnessChange => ({ path, change, patch: '', note });
  const sides = [before, after].filter((file) => file !== undefined);
  if (sides.some(({ text, hash }) => text === undefined && hash === undefined)) {
    return explain('a stored copy is missing, so it may or may not differ');
  }
  const isPrivate = sides.some((file) => file.private);
  if (before && after && (isPrivate || before.text === after.text) && before.hash === after.hash) {
    return Boolean(before.executable) === Boolean(after.executable)
      ? undefined
      : explain('only its executable bit differs');
  }
  if (isPrivate) return explain('git ignores it, so its text is not shown');
  if (sides.some(({ text }) => text === undefined)) return explain('a binary file');
  const [old, now] = [before?.text ?? '', after?.text ?? ''];
  if (old === now) return explain(change === 'modified' ? 'only its encoding or line ends differ' : 'an empty file');
  const [from, to] = [before ? `a/${path}` : '/dev/null', after ? `b/${path}` : '/dev/null'];
  const options = { context: 3, maxEditLength: MOST_EDITS, headerOptions: FILE_HEADERS_ONLY };
  const patch = createTwoFilesPatch(from, to, old, now, undefined, undefined, options);
  return patch === undefined ? explain('too many changed lines to show') : { path, change, patch };
}
