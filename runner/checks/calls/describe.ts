import { formatList, plural } from '../../common/units.ts';
import type { Evidence } from '../../schema/check-result.ts';
import { DEFAULT_WHICH } from './check.ts';

/** What became of a tool or a skill, whatever it was called for. */
export function describeUse(subject: string, { events = [], denied = [] }: Evidence, passed: boolean): string {
  const isUnwanted = !passed && events.length > 0;
  if (denied.length > 0 && events.every((event) => denied.includes(event))) {
    return `${subject} was tried, and denied${isUnwanted ? ', but must not be tried' : ''}`;
  }
  if (events.length === 0) return `${subject} was never used`;
  return `${subject} was used ${events.length === 1 ? 'once' : plural(events.length, 'time')}${isUnwanted ? ', and must not be' : ''}`;
}

/** What became of the calls that a check picks by target, outcome, number or order. */
export function describeCount(evidence: Evidence, passed: boolean): string {
  const { wanted, target, events = [], uncounted = [], unseen = [], min = 0, max, after, before } = evidence;
  const places = [after && describeAnchor('after', after), before && describeAnchor('before', before)]
    .filter(Boolean)
    .join(' and ');
  const where = places && ` ${places}`;
  const last = uncounted.at(-1);
  const missed = last ? `; the one at ${nameSteps([last.event])} ${last.why}` : '';
  const blind = unseen.length > 0 ? `; ${formatList(unseen)} changed without a call to a file tool` : '';
  if (events.length === 0) return `there was no ${wanted}${where}${missed}${blind}`;
  const { count = events.length } = evidence;
  const found =
    count === 1
      ? `one ${wanted}`
      : `${count} ${wanted?.replace(' call', count > events.length ? ' commands' : ' calls')}`;
  const steps = `${nameSteps(events)}${target ? ` ("${target}"${events.length > 1 ? ', …' : ''})` : ''}`;
  const bound = count < min ? `needs to be at least ${min}` : max ? `may be at most ${max}` : 'must be none';
  return `there ${count === 1 ? 'was' : 'were'} ${found}${where}, at ${steps}${passed ? '' : `, and there ${bound}`}${blind}`;
}

type Anchor = NonNullable<Evidence['after']>;

/** As in "the last change to a file". */
export function nameAnchor(side: 'after' | 'before', { call, which = DEFAULT_WHICH[side] }: Anchor): string {
  return which === 'each' ? `the ${call}` : `the ${which} ${call}`;
}

function describeAnchor(side: 'after' | 'before', anchor: Anchor): string {
  const { call, event, path } = anchor;
  if (event === undefined) return `(and no ${call})`;
  return `${side} ${nameAnchor(side, anchor)} (${path ? `${path}, at ` : ''}${nameSteps([event])})`;
}

function nameSteps(events: number[]): string {
  return `${events.length === 1 ? 'step' : 'steps'} ${formatList(events.map((event) => String(event + 1)))}`;
}
