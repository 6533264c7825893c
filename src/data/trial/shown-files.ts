import { decodeText, isBinary } from '../../../runner/common/text.ts';
import type { CheckResult } from '../../../runner/schema/check-result.ts';
import type { StoredCopy } from '../../../runner/schema/stored-file.ts';
import type { Pages } from '../../render/markdown.ts';
import { findLineStarts, findMarks, type Mark } from '../../render/marks.ts';
import { href } from '../links.ts';
import { downloadRoute, type OpenRun, readRunFile } from '../run-source.ts';

/** What a page shows of one file, and of all together. Even the whole of a trial has a limit to its lines. */
const LIMITS = {
  part: { lines: 2000, characters: 150_000, pageCharacters: 400_000, pageLines: 20_000 },
  whole: { lines: 100_000, characters: 2 ** 22, pageCharacters: 2 ** 25, pageLines: 200_000 },
};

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
  pages?: Pages;
  /** The one view of Markdown that it has. */
  only?: 'source' | 'rendered';
  /** The address of the stored file; undefined if that is missing. */
  download?: string;
}

export type FileToShow = Pick<ShownFile, 'id' | 'role'> & { stored: StoredCopy; checks?: CheckResult[] };

/** Reads stored files, in order, until the page is full. */
export function showFiles(run: OpenRun, toShow: FileToShow[], isWhole = false): ShownFile[] {
  const limits = LIMITS[isWhole ? 'whole' : 'part'];
  let { pageCharacters: room, pageLines: lines } = limits;
  return toShow.map(({ id, role, stored, checks = [] }) => {
    const file = { id, role, path: stored.path, bytes: stored.bytes, state: stored.state };
    const content = stored.state !== 'private' && readRunFile(run, stored);
    if (!content) return file;
    const download = href(downloadRoute(run, stored));
    if (isBinary(content)) return { ...file, download };
    const text = decodeText(content);
    const shown = cutText(text, Math.min(room, limits.characters), Math.min(lines, limits.lines));
    room -= shown.length;
    lines = Math.max(0, lines - findLineStarts(shown).length);
    // Only a check's excerpts need the text beyond what is shown, and 200 whole files would fill the memory.
    const kept = checks.length > 0 ? text : structuredClone(text.slice(0, shown.length + 1));
    return { ...file, download, text: kept, shown: kept.slice(0, shown.length), marks: findMarks(text, checks) };
  });
}

/** The start of a text that a page has room for. */
export function cutText(text: string, characters = LIMITS.part.characters, most = LIMITS.part.lines): string {
  const start = text.slice(0, characters);
  const lines = start.split('\n', most + 1);
  return lines.length > most
    ? lines
        .slice(0, -1)
        .map((line) => `${line}\n`)
        .join('')
    : start;
}
