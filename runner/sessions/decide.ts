import type { Check } from '../checks/registry.ts';
import { findLackedTools } from '../checks/types/tool-used.ts';
import { grade } from '../grading/grade.ts';
import type { Judge } from '../grading/judge/open.ts';
import type { PastSession } from '../hosts/past/reading.ts';
import { findHost } from '../hosts/registry.ts';
import { Answer } from '../hosts/session/answer.ts';
import type { CheckResult } from '../schema/check-result.ts';
import { listParts } from '../schema/stored-scenario.ts';
import { listSaid, type TranscriptEvent } from '../schema/transcript.ts';
import type { Bundle } from '../store/bundle.ts';

export type RuleVerdict = 'kept' | 'broken' | 'not-applicable' | 'unknown';

export interface Rules {
  /** The checks of each rule, by its name. */
  rules: Map<string, Check[]>;
  listIgnored(paths: string[]): Promise<string[]>;
}

/** A rule's verdict, with the positions of the steps at fault. */
export interface Decided {
  verdict: RuleVerdict;
  result?: CheckResult;
  cause?: string;
  faults: number[];
}

/** Each rule's verdict on `events`, which are all of a session's or a part. */
export async function decideRules(
  events: TranscriptEvent[],
  session: PastSession,
  { rules, listIgnored }: Rules,
  bundle: Bundle,
  judge?: Judge,
): Promise<Map<string, Decided>> {
  const answer = readAnswer(events);
  const work = {
    prompts: listSaid(events),
    answer: { text: answer, cut: false },
    transcript: { ...session.transcript, events },
    listIgnored,
  };
  const checks = [...rules.values()].flat();
  const { checks: results } = await grade(checks, work, { bundle, judge });
  const gap = session.transcript.complete ? undefined : session.transcript.events.at(-1);
  const { title = '', lacks: { tools = {} } = {} } = findHost(session.host) ?? {};
  const decided = results.map((result, at): Decided => {
    const [lacked] = listParts(checks[at] as Check).flatMap((part) =>
      part.type === 'tool-used' ? findLackedTools(part, { lacks: { host: title, tools } }) : [],
    );
    if (lacked) return { verdict: 'unknown', cause: lacked.message.replace(/\.$/, ''), faults: [] };
    return decideCheck(result, answer !== '', gap?.type === 'notice' ? gap.text : undefined);
  });
  const order: RuleVerdict[] = ['broken', 'unknown', 'kept', 'not-applicable'];
  return new Map(
    [...rules].map(([name, { length }]) => [
      name,
      decided.splice(0, length).sort((a, b) => order.indexOf(a.verdict) - order.indexOf(b.verdict))[0] as Decided,
    ]),
  );
}

/** What an agent left undone counts against it only if it got to the end. */
function decideCheck(result: CheckResult, hasEnded: boolean, gap: string | undefined): Decided {
  const { type, verdict, evidence } = result;
  const unknown = (cause: string): Decided => ({ verdict: 'unknown', cause, faults: [] });
  if (evidence.lacks) return unknown('it needs the files');
  if (evidence.unjudged === 'absent') return unknown('it needs --judge');
  if (verdict === 'error' || evidence.uncheckable)
    return unknown(
      gap?.replace(/^(The|An?) /, (article) => article.toLowerCase()).replace(/\.$/, '') ?? evidence.cause ?? '',
    );
  if (verdict === 'not-applicable') return { verdict, faults: [] };
  const isOfCalls = type === 'tool-used' || type === 'skill-used';
  const most = evidence.negate ? 0 : (evidence.max ?? Number.POSITIVE_INFINITY);
  const counted = evidence.events ?? [];
  const isExcess = isOfCalls && (evidence.count ?? counted.length) > most;
  const isOpen = isOfCalls ? verdict === 'fail' && !isExcess && evidence.before?.event === undefined : true;
  if (isOpen && !hasEnded) return unknown('the session did not reach its end');
  // A session that only answers a question owes no test after its last change.
  const place = evidence.before ?? evidence.after;
  if (place && place.event === undefined && evidence.min) return { verdict: 'not-applicable', faults: [] };
  if (verdict === 'pass') return { verdict: 'kept', result, faults: [] };
  const anchor = evidence.before?.event ?? evidence.after?.event;
  const faults = isExcess
    ? counted.slice(Math.min(most, counted.length - 1))
    : (evidence.occasions?.missed ?? (anchor === undefined ? (isOfCalls ? [] : counted) : [anchor]));
  return { verdict: 'broken', result, faults };
}

/** A rule's verdict from the step `start` on. The earlier steps cannot break it, but they can be what keeps it. */
export function keepLater(whole: Decided, later: Decided, start: number): Decided {
  const faults = whole.faults.filter((position) => position >= start);
  if (faults.length > 0) return { ...whole, faults };
  const brokeEarlier = whole.faults.length > 0;
  if (later.verdict === 'broken') return brokeEarlier ? { verdict: 'kept', faults } : whole;
  return later.verdict === 'unknown' && !brokeEarlier ? whole : later;
}

/** What the agent said at the end of its last turn. Empty if it was stopped before that, or is still at work. */
export function readAnswer(events: TranscriptEvent[]): string {
  const own = events.filter(({ type, subagent }) => !subagent && (type === 'message' || type === 'tool'));
  const last = own.at(-1);
  if (last?.type !== 'message' || last.role !== 'assistant' || events.at(-1)?.type === 'notice') return '';
  const answer = new Answer();
  for (const event of own.filter(({ turn }) => turn === last.turn)) {
    if (event.type === 'tool') answer.call(event.tool);
    else if (event.type === 'message' && event.role === 'assistant') answer.add(event.text);
  }
  return answer.text;
}
