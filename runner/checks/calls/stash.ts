import { isAbsolute } from 'node:path';
import { findWrites, readBranchMove } from '../../common/shell/writes.ts';
import type { Transcript } from '../../schema/transcript.ts';
import type { CheckContext } from '../context.ts';
import { compareHits, type Hit, tookEffect } from './find.ts';
import { splitTarget } from './target.ts';

const STASHES = /^git stash($| push| -)/;
const UNSTASHES = /^git stash (pop|apply)/;
const REPLAYS = /^git (rebase|cherry-pick) /;

/**
 * Gives whether a command came between a `git stash` and its `pop`, or between leaving a new commit and coming back to it,
 * with no other work, and so met none of the changes.
 */
export function findStashed({ events }: Transcript, scrub: CheckContext['scrub']): (hit: Hit) => boolean {
  const spans: [from: Hit, to: Hit][] = [];
  let from: Hit | undefined;
  let [isStash, hasCommitted] = [false, false];
  for (const [event, call] of events.entries()) {
    if (call.type !== 'tool') continue;
    if (['edit', 'write'].includes(call.tool)) from = undefined;
    if (call.tool !== 'shell') continue;
    for (const [part, { forms, command }] of splitTarget(call, scrub).pieces.entries()) {
      const [hit, words] = [{ event, call, part }, forms.at(-1) ?? ''];
      if (!tookEffect(hit)) continue;
      if (command && findWrites(command).paths.some((path) => !isAbsolute(path))) from = undefined;
      const move = command && readBranchMove(command);
      if (from && (isStash ? UNSTASHES.test(words) : move || REPLAYS.test(words))) {
        spans.push([from, hit]);
        from = undefined;
      } else if (STASHES.test(words)) [from, isStash] = [hit, true];
      else if (!from && hasCommitted && move === 'switch') [from, isStash] = [hit, false];
      else if (/^git commit/.test(words)) [from, hasCommitted] = [isStash ? from : undefined, true];
    }
  }
  return (hit) => spans.some(([start, end]) => compareHits(start, hit) < 0 && compareHits(hit, end) < 0);
}
