import { splitTarget } from '../checks/calls/target.ts';
import { describeResult } from '../checks/describe.ts';
import type { Check } from '../checks/registry.ts';
import { findLackedTools } from '../checks/types/tool-used.ts';
import { clip } from '../common/text.ts';
import { grade } from '../grading/grade.ts';
import type { Judge } from '../grading/judge/open.ts';
import type { PastSession } from '../hosts/past/reading.ts';
import { findHost } from '../hosts/registry.ts';
import { Answer } from '../hosts/session/answer.ts';
import { COMPACTED } from '../hosts/session/transcript.ts';
import type { CheckResult } from '../schema/check-result.ts';
import type { Breach, Observed } from '../schema/sessions.ts';
import { listParts } from '../schema/stored-scenario.ts';
import { findSkills, listSaid, plainPaths, type TranscriptEvent } from '../schema/transcript.ts';
import { Bundle } from '../store/bundle.ts';
import type { Redactor } from '../store/redact.ts';
import { describeStep } from '../wording/step.ts';
import type { WordsGiven } from './words.ts';

export type RuleVerdict = 'kept' | 'broken' | 'not-applicable' | 'unknown';

/** One rule in one session. */
export interface RuleGrade {
  name: string;
  verdict: RuleVerdict;
  /** False if the session did not have the rule's words. */
  wasGiven?: boolean;
  /** Why it is unknown. */
  cause?: string;
  breach?: Omit<Breach, 'session' | 'startedAt'>;
  occasions?: Observed;
  /** In a session that was compacted. */
  before?: RuleVerdict;
  after?: RuleVerdict;
}

/** All that is kept of a session. It is redacted. */
export interface SessionGrade extends Pick<PastSession, 'id' | 'host' | 'startedAt' | 'skipped'> {
  steps: number;
  prompts: number;
  skills: string[];
  rules: RuleGrade[];
}

export interface SessionGrader {
  /** The checks of each rule, by its name. */
  rules: Map<string, Check[]>;
  words: WordsGiven;
  listIgnored(paths: string[]): string[];
  createRedactor(root: string): Redactor;
  judge?: Judge;
}

/** A rule's verdict, with the positions of the steps at fault. */
interface Decided {
  verdict: RuleVerdict;
  result?: CheckResult;
  cause?: string;
  faults: number[];
}

/** The steps that it shares with one of `elders` count there. */
export async function gradeSession(
  session: PastSession,
  elders: PastSession[],
  grader: SessionGrader,
): Promise<SessionGrade> {
  const { id, host, startedAt, skipped, transcript } = session;
  const { events } = transcript;
  const redactor = grader.createRedactor(session.root);
  const decide = (part: TranscriptEvent[], judge?: Judge): Promise<Map<string, Decided>> =>
    decideRules(part, session, grader, new Bundle('', redactor), judge);
  const whole = await decide(events, grader.judge);
  const cut = events.findIndex((event) => event.type === 'notice' && event.text === COMPACTED && !event.subagent);
  const [before, after] = cut < 0 ? [] : [await decide(events.slice(0, cut)), await decide(events.slice(cut))];
  const skills = listLoadedSkills(events);
  const inherited = Math.max(0, ...elders.map((elder) => countShared(events, elder.transcript.events)));
  const rules: RuleGrade[] = [];
  for (const [name, checks] of grader.rules) {
    const unwarned = Math.min(...checks.map(({ source }) => (source ? grader.words.countEarlier(session, source) : 0)));
    const start = Math.max(inherited, unwarned);
    const all = whole.get(name) as Decided;
    const { verdict, result, cause, faults } =
      start > 0 ? keepLater(all, (await decide(events.slice(start))).get(name) as Decided, start) : all;
    const given: (boolean | undefined)[] = [];
    for (const { source } of checks) given.push(source && (await grader.words.has(session, source, skills)));
    const at = events[faults[0] ?? -1];
    if (at) redactor.learn([at, ...listNaming(at, events)]);
    // A patch names its files only in its text.
    const files =
      at?.type === 'tool' && !at.target && splitTarget(at, redactor.text).pieces.flatMap(({ forms }) => forms);
    const step = at && describeStep(files ? { ...at, target: files.join(' ') } : at, redactor.text);
    const occasions = start > 0 ? undefined : result?.evidence.occasions;
    // What came before the compaction still counts for what came after, so the whole decides where it broke.
    const later = after?.get(name)?.verdict;
    const isLate = verdict === 'broken' && (faults.length === 0 || faults.some((position) => position > cut));
    rules.push({
      name,
      verdict,
      wasGiven: given.includes(false) && !given.includes(true) ? false : undefined,
      cause: cause && redactor.text(cause),
      breach:
        verdict === 'broken' && result
          ? {
              reason: clip(redactor.text(describeResult(result)), 400),
              step: at && (faults[0] ?? 0) + 1,
              turn: (at ?? events.at(-1))?.turn ?? 0,
              action: step && clip(plainPaths(`${step.who} ${step.text}`), 200),
              times: Math.max(1, faults.length),
            }
          : undefined,
      occasions:
        occasions && verdict !== 'unknown'
          ? { applied: occasions.count, kept: occasions.count - occasions.missed.length }
          : undefined,
      before: start > 0 ? undefined : before?.get(name)?.verdict,
      after:
        start > 0 || verdict === 'unknown' || (later !== 'kept' && later !== 'broken')
          ? undefined
          : isLate
            ? 'broken'
            : 'kept',
    });
  }
  const prompts = listSaid(events).length;
  return { id, host, startedAt, skipped, steps: events.length, prompts, skills: skills.map(redactor.text), rules };
}

function countShared(events: TranscriptEvent[], others: TranscriptEvent[]): number {
  const own = events.findIndex(({ type, atMs }, at) => type !== others[at]?.type || atMs !== others[at]?.atMs);
  return own < 0 ? events.length : own;
}

/** A rule's verdict from the step `start` on. The earlier steps cannot break it, but they can be what keeps it. */
function keepLater(whole: Decided, later: Decided, start: number): Decided {
  const faults = whole.faults.filter((position) => position >= start);
  if (faults.length > 0) return { ...whole, faults };
  if (later.verdict !== 'broken') return later.verdict === 'unknown' ? whole : later;
  return whole.verdict === 'broken' && whole.faults.length > 0 ? { verdict: 'kept', faults } : whole;
}

/** The steps that share a long, random-looking word with this one, and may give its name. */
function listNaming(step: TranscriptEvent, events: TranscriptEvent[]): TranscriptEvent[] {
  const words = (step.type === 'tool' && step.target?.match(/(?<![\w+-])(?=[\w+-]*\d)[\w+-]{12,}/g)) || [];
  if (words.length === 0) return [];
  return events.filter((event) =>
    words.some((word) => (event.type === 'tool' ? event.output : event.text)?.includes(word)),
  );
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

async function decideRules(
  events: TranscriptEvent[],
  session: PastSession,
  { rules, listIgnored }: SessionGrader,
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

/** A plugin's skill goes by its own name. */
function listLoadedSkills(events: TranscriptEvent[]): string[] {
  const names = events.flatMap((event) => {
    const mayLoad = event.type === 'tool' && (event.tool === 'skill' || /skill/i.test(event.target ?? ''));
    const found = mayLoad ? findSkills(event) : undefined;
    return found?.isLoaded ? found.names : [];
  });
  return [...new Set(names.map((name) => name.replace(/^.+:/, '')))];
}
