import type { Evidence } from '../../runner/schema/check-result.ts';
import type { TranscriptEvent } from '../../runner/schema/transcript.ts';

/** How many of the events that one check cites are linked, and so shown. */
const CITED_EVENTS = 10;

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

/** The steps that decided a check, in order: those that count, and with a reason those that do not. */
export function listCitedSteps({
  events = [],
  uncounted = [],
  after,
  before,
}: Evidence): { event: number; why?: string }[] {
  const anchors = [
    after?.event === undefined ? [] : { event: after.event, why: `the last ${after.call}` },
    before?.event === undefined ? [] : { event: before.event, why: `the first ${before.call}` },
  ].flat();
  const counted = events.slice(0, CITED_EVENTS - anchors.length).map((event) => ({ event }));
  const all = [...anchors, ...counted, ...uncounted.toReversed()].slice(0, CITED_EVENTS);
  return all.sort((a, b) => a.event - b.event);
}
