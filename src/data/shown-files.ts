import type { CheckResult } from '../../runner/schema/check-result.ts';
import type { StoredCopy } from '../../runner/schema/stored-file.ts';
import { decodeText, isBinary } from '../../runner/schema/text.ts';
import type { Trial } from '../../runner/schema/trial.ts';
import { readEvidence } from '../../runner/store/evidence.ts';
import { findMarks, type Mark } from '../render/marks.ts';
import { href } from './links.ts';
import { downloadRoute, type OpenRun } from './run-source.ts';

/** What a page shows of one file, and of all together. The rest is in the downloads. */
const LIMITS = { lines: 2000, characters: 150_000, pageCharacters: 400_000 };

/** A file as components/FileView.astro shows it. */
export interface ShownFile {
  /** Its anchor; its lines are `<id>-L1` and so on. */
  id: string;
  path: string;
  /** Undefined if it is binary or missing. */
  text?: string;
  /** The start of `text` that the page has room for; all of it by default. */
  shown?: string;
  /** The size of the original. */
  bytes?: number;
  state?: StoredCopy['state'];
  /** What it is to the trial: "added", "read by a check". */
  role?: string;
  marks?: Mark[];
  /** The address of the stored file; undefined if that is missing. */
  download?: string;
}

export type Candidate = Pick<ShownFile, 'id' | 'role'> & { stored: StoredCopy; checks?: CheckResult[] };

/** A trial's files, those that checks read first, and the file that each check read. */
export function showTrialFiles(
  run: OpenRun,
  trial: Trial,
): { files: ShownFile[]; byCheck: Map<CheckResult, ShownFile> } {
  const changes = new Map(trial.changes?.map(({ path, change }) => [path, change]));
  const candidates: Candidate[] = (trial.files ?? []).map((stored, index) => ({
    id: `file-${index + 1}`,
    stored,
    role: changes.get(stored.path) ?? 'read by a check',
  }));
  if (trial.answer) candidates.push({ id: 'answer', stored: { ...trial.answer, path: 'answer.md' } });

  for (const check of trial.checks ?? []) {
    const { path = 'answer.md', stored } = check.evidence;
    if (check.type !== 'answer-contains' && check.evidence.path === undefined) continue;
    const namesakes = candidates.filter(
      (other) => other.stored.path === path && (other.id === 'answer') === (check.type === 'answer-contains'),
    );
    let read = namesakes.find((other) => !stored || other.id === 'answer' || other.stored.file === stored.file);
    // A hidden file or an earlier check can replace a file after the agent has stopped.
    if (!read && stored) {
      read = { id: `file-${candidates.length + 1}-read`, stored: { ...stored, path }, role: 'as a check read it' };
      candidates.push(read);
    }
    if (read) read.checks = [...(read.checks ?? []), check];
  }

  const rank = ({ id, checks = [] }: Candidate): number =>
    id === 'answer'
      ? 2.5
      : Math.max(0, ...checks.map(({ verdict, evidence }) => (verdict !== 'pass' ? 2 : evidence.matches ? 1.5 : 1)));
  const files = showFiles(
    run,
    candidates.sort((a, b) => rank(b) - rank(a)),
  );
  const pairs = files.flatMap((file, index) => candidates[index]?.checks?.map((check) => [check, file] as const) ?? []);
  return { files, byCheck: new Map(pairs) };
}

/** Reads stored files, in order, until the page is full. */
export function showFiles(run: OpenRun, candidates: Candidate[]): ShownFile[] {
  let room = LIMITS.pageCharacters;
  return candidates.map(({ id, role, stored, checks = [] }) => {
    const file = { id, role, path: stored.path, bytes: stored.bytes, state: stored.state };
    const content = readEvidence(run.folder, stored);
    if (!content) return file;
    const download = href(downloadRoute(run, stored));
    if (isBinary(content)) return { ...file, download };
    const text = decodeText(content);
    const shown = cutText(text, Math.min(room, LIMITS.characters));
    room -= shown.length;
    // Only a check's excerpts need the text beyond what is shown, and 200 whole files would fill the memory.
    const kept = checks.length > 0 ? text : structuredClone(text.slice(0, shown.length + 1));
    return { ...file, download, text: kept, shown: kept.slice(0, shown.length), marks: findMarks(text, checks) };
  });
}

/** The start of a text that a page has room for. */
export function cutText(text: string, characters = LIMITS.characters): string {
  const start = text.slice(0, characters);
  const lines = start.split('\n', LIMITS.lines + 1);
  return lines.length > LIMITS.lines ? `${lines.slice(0, -1).join('\n')}\n` : start;
}
