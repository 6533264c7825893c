// What a transcript alone tells of the changes, where there are no files to look at.
import { findWrites } from '../../common/shell/writes.ts';
import type { TranscriptEvent } from '../../schema/transcript.ts';
import type { CheckContext } from '../context.ts';
import { compareHits, type Hit } from './find.ts';
import { splitTarget } from './target.ts';
import { isAppend, readPrinted } from './written.ts';

const FILE_NAME = /^[\w@~./-]*\w\.[a-z]\w{0,9}$/i;

/** The files that inline code writes, by its quoted words. It may only read the project's if it also names a place outside. */
export function guessWritten(quoted: string[]): string[] {
  const paths = quoted.filter((word) => FILE_NAME.test(word));
  return quoted.some((word) => /^(\/tmp|~)\//.test(word)) ? [] : paths;
}

/** Leaves out the files that the agent made and deleted again before any commit. One that it first read or added to was there. */
export function dropScratch(
  hits: Hit[],
  commits: Hit[],
  events: TranscriptEvent[],
  scrub: CheckContext['scrub'],
): Hit[] {
  const byTarget = Map.groupBy(hits, ({ target = '' }) => target);
  const uncounted = new Set<string>();
  const makes = (hit: Hit): boolean => {
    const { command } = hit;
    const isRead = (call: TranscriptEvent): boolean =>
      call.type === 'tool' &&
      call.tool === 'read' &&
      call.status === 'ok' &&
      splitTarget(call, scrub).pieces.some(({ forms }) => forms[0] === hit.target);
    if (events.slice(0, hit.event).some(isRead) || (command && isAppend(command) && readPrinted(command, () => '')))
      return false;
    if (!command)
      return hit.call.tool === 'write' || JSON.stringify(hit.call.input ?? '').includes(`Add File: ${hit.target}`);
    return /^(tee|cp)$/.test(command.words[0] ?? '') || findWrites(command).paths.length === command.outputs.length;
  };
  const removals = hits.filter(({ command }) => command?.words[0] === 'rm');
  for (const removal of removals) {
    const { target: place = '' } = removal;
    const inside = [...byTarget].filter(([path]) => path === place || path.startsWith(`${place}/`));
    const firsts = inside.flatMap(([, [first]]) => (first && first !== removal ? first : []));
    const isScratch = (first: Hit): boolean =>
      makes(first) && !commits.some((commit) => compareHits(first, commit) < 0 && compareHits(commit, removal) < 0);
    const isGone = inside.every(([, own]) => hits.indexOf(own.at(-1) as Hit) <= hits.indexOf(removal));
    if (firsts.length > 0 && firsts.every(isScratch) && isGone) for (const [path] of inside) uncounted.add(path);
  }
  return hits.filter(({ target = '' }) => !uncounted.has(target));
}
