import { isAbsolute } from 'node:path';
import { findWrites } from '../../common/shell/writes.ts';
import type { Transcript } from '../../schema/transcript.ts';
import type { CheckContext } from '../context.ts';
import { compareHits, type Hit, tookEffect } from './find.ts';
import { splitTarget } from './target.ts';

/** Gives whether a command came between a `git stash` and its `pop` with no other work, and so met none of the changes. */
export function findStashed({ events }: Transcript, scrub: CheckContext['scrub']): (hit: Hit) => boolean {
  const spans: [from: Hit, to: Hit][] = [];
  let from: Hit | undefined;
  for (const [event, call] of events.entries()) {
    if (call.type !== 'tool') continue;
    if (['edit', 'write'].includes(call.tool)) from = undefined;
    if (call.tool !== 'shell') continue;
    for (const [part, { forms, command }] of splitTarget(call, scrub).pieces.entries()) {
      const [hit, words] = [{ event, call, part }, forms.at(-1) ?? ''];
      if (!tookEffect(hit)) continue;
      if (command && findWrites(command).paths.some((path) => !isAbsolute(path))) from = undefined;
      if (/^git stash($| push| -)/.test(words)) from = hit;
      if (!from || !/^git stash (pop|apply)/.test(words)) continue;
      spans.push([from, hit]);
      from = undefined;
    }
  }
  return (hit) => spans.some(([start, end]) => compareHits(start, hit) < 0 && compareHits(hit, end) < 0);
}
