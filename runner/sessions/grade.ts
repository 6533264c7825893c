import { splitTarget } from '../checks/calls/target.ts';
import { describeResult } from '../checks/describe.ts';
import { clip } from '../common/text.ts';
import type { Judge } from '../grading/judge/open.ts';
import { countStepsBefore, type PastSession } from '../hosts/past/reading.ts';
import { COMPACTED } from '../hosts/session/transcript.ts';
import type { Breach, Observed } from '../schema/sessions.ts';
import { findSkills, listSaid, plainPaths, type TranscriptEvent } from '../schema/transcript.ts';
import { Bundle } from '../store/bundle.ts';
import type { Redactor } from '../store/redact.ts';
import { describeStep } from '../wording/step.ts';
import { type Decided, decideRules, keepLater, type Rules, type RuleVerdict } from './decide.ts';
import type { WordsGiven } from './words.ts';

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
  /** When it was compacted. A fork that is made later begins with that record. */
  compactedAt: number[];
  rules: RuleGrade[];
}

export interface SessionGrader extends Rules {
  words: WordsGiven;
  createRedactor(root: string): Redactor;
  judge?: Judge;
}

/** The steps that a fork took over count only for its parent, which may be among `elders`. */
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
  const cut = events.findIndex(isCompaction);
  const [before, after] = cut < 0 ? [] : [await decide(events.slice(0, cut)), await decide(events.slice(cut))];
  const skills = listLoadedSkills(events);
  const inherited = countInherited(session, elders);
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
  const compactedAt = events.filter(isCompaction).map(({ atMs = 0 }) => startedAt + atMs);
  const named = skills.map(redactor.text);
  return { id, host, startedAt, skipped, steps: events.length, prompts, skills: named, compactedAt, rules };
}

function isCompaction(event: TranscriptEvent): boolean {
  return event.type === 'notice' && event.text === COMPACTED && !event.subagent;
}

/** The steps that a fork took over keep their times, which lie before its header or in an elder's log too. */
function countInherited(session: PastSession, elders: PastSession[]): number {
  const listTimes = ({ startedAt, transcript }: PastSession): string[] =>
    transcript.events.map(({ type, atMs }) => `${type} ${startedAt + (atMs ?? Number.NaN)}`);
  const known = new Set(elders.flatMap(listTimes));
  const shared = known.size === 0 ? 0 : [...listTimes(session), ''].findIndex((time) => !known.has(time));
  return Math.max(shared, countStepsBefore(session.transcript.events, 0));
}

/** The steps that share a long, random-looking word with this one, and may give its name. */
function listNaming(step: TranscriptEvent, events: TranscriptEvent[]): TranscriptEvent[] {
  const words = (step.type === 'tool' && step.target?.match(/(?<![\w+-])(?=[\w+-]*\d)[\w+-]{12,}/g)) || [];
  if (words.length === 0) return [];
  return events.filter((event) =>
    words.some((word) => (event.type === 'tool' ? event.output : event.text)?.includes(word)),
  );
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
