import type { CheckOf } from '../schema/check.ts';
import { compareText } from '../schema/text.ts';
import { type CheckContext, type Finding, LISTED, passIf } from './context.ts';

/**
 * A tool counts as used when it ran, even if it then reported an error, as a failing test command does. A skill counts
 * only when it loaded. For a negated check, trying is enough: a denied call is not the instructions' doing.
 */
export function checkToolUsed(check: CheckOf<'tool-used' | 'skill-used'>, { transcript }: CheckContext): Finding {
  const isTool = check.type === 'tool-used';
  const subject = isTool ? { tool: check.tool } : { skill: check.skill };
  const refuse = (cause: string): Finding => ({ verdict: 'error', evidence: { ...subject, cause } });
  if (!transcript) return refuse('this host gives no transcript');

  const events: number[] = [];
  const used = new Set<string>();
  for (const [position, event] of transcript.events.entries()) {
    if (event.type !== 'tool' || (!isTool && event.tool !== 'skill')) continue;
    const took = isTool ? event.status === 'ok' || event.status === 'error' : event.status === 'ok';
    if (!took && !check.negate) continue;
    used.add(isTool ? event.tool : (event.target ?? 'unnamed'));
    const wanted = isTool
      ? [event.tool, event.name.toLowerCase()].includes(check.tool.toLowerCase())
      : event.target === check.skill;
    if (wanted) events.push(position);
  }
  if (events.length === 0 && !transcript.complete) return refuse('part of the transcript is missing');
  return {
    verdict: passIf(events.length > 0 !== check.negate),
    evidence: {
      ...subject,
      ...(check.negate && { negate: true }),
      events,
      used: [...used].sort(compareText).slice(0, LISTED),
    },
  };
}
