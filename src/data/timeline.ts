import type { TranscriptEvent } from '../../runner/schema/transcript.ts';

/** How many of the events that one check cites are linked, and so shown. */
export const CITED_EVENTS = 10;

const LIMITS = { first: 150, last: 100, characters: 100_000, text: 8000 };

/** An event with its position from 0, or a count of events that are left out. */
export type Step = { position: number; event: TranscriptEvent } | { omitted: number };

/**
 * What a page shows of a transcript: its start, its end, and the events that checks cite. `room` is the length at
 * which each of an event's texts is cut.
 */
export function planTimeline(events: TranscriptEvent[], cited: number[][]): { steps: Step[]; room: number } {
  const wanted = new Set(cited.flatMap((positions) => positions.slice(0, CITED_EVENTS)));
  const steps: Step[] = [];
  for (const [position, event] of events.entries()) {
    const previous = steps.at(-1);
    if (position < LIMITS.first || position >= events.length - LIMITS.last || wanted.has(position)) {
      steps.push({ position, event });
    } else if (previous && 'omitted' in previous) previous.omitted++;
    else steps.push({ omitted: 1 });
  }
  return { steps, room: Math.min(LIMITS.text, Math.floor(LIMITS.characters / Math.max(1, steps.length))) };
}
