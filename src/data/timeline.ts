import { nameAnchor } from '../../runner/checks/calls/describe.ts';
import type { CheckResult, Evidence } from '../../runner/schema/check-result.ts';
import type { TranscriptEvent } from '../../runner/schema/transcript.ts';
import { listQuotes } from '../render/marks.ts';

/** How many of the events that one check cites are linked, and so shown. */
const CITED_EVENTS = 10;

/** Of a page that has only a part of its trial, and of one text on any page. */
const LIMITS = { first: 60, last: 60, characters: 60_000, text: 3000 };

/** An event with its position from 0, or a count of events that are left out from there. */
export type Step = { position: number } & ({ event: TranscriptEvent } | { omitted: number });

export interface Timeline {
  steps: Step[];
  /** How much of each of an event's texts is in sight. */
  room: number;
  /** The positions of the steps that checks or quotes cite, which are always shown. */
  cited: Set<number>;
  has(position: number): boolean;
}

/** What a page shows of a transcript: all of it, or else its start, its end, and the steps that are cited. */
export function planTimeline(events: TranscriptEvent[], checks: CheckResult[], isWhole: boolean): Timeline {
  const cited = new Set([
    ...checks.flatMap(({ evidence }) => listCitedSteps(evidence).map(({ event }) => event)),
    ...listQuotes(checks).flatMap(({ event }) => event ?? []),
  ]);
  const has = (position: number): boolean =>
    position < events.length &&
    (isWhole || position < LIMITS.first || position >= events.length - LIMITS.last || cited.has(position));
  const steps: Step[] = [];
  for (const [position, event] of events.entries()) {
    const previous = steps.at(-1);
    if (has(position)) steps.push({ position, event });
    else if (previous && 'omitted' in previous) previous.omitted++;
    else steps.push({ position, omitted: 1 });
  }
  const share = Math.floor(LIMITS.characters / Math.max(1, steps.length));
  return { steps, cited, has, room: isWhole ? LIMITS.text : Math.min(LIMITS.text, share) };
}

export const CITED_ROOM: number = LIMITS.text;

/** The steps that decided a check, in order: those that count, and with a reason those that do not. */
export function listCitedSteps({
  events = [],
  uncounted = [],
  after,
  before,
}: Evidence): { event: number; why?: string }[] {
  const anchors = [
    after?.event === undefined ? [] : { event: after.event, why: nameAnchor('after', after) },
    before?.event === undefined ? [] : { event: before.event, why: nameAnchor('before', before) },
  ].flat();
  const counted = events.slice(0, CITED_EVENTS - anchors.length).map((event) => ({ event }));
  const all = [...anchors, ...counted, ...uncounted.toReversed()].slice(0, CITED_EVENTS);
  return all.sort((a, b) => a.event - b.event);
}
