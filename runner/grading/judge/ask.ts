import { z } from 'zod';
import type { CheckContext, Finding } from '../../checks/context.ts';
import type { Exhibit } from '../../checks/judge/exhibits.ts';
import { gatherExhibits } from '../../checks/judge/exhibits.ts';
import { formatEvidence } from '../../checks/judge/prompt.ts';
import { findPassage, locateQuote } from '../../checks/judge/quotes.ts';
import type { Ballot } from '../../checks/judge/reply.ts';
import { hasCopiedVote } from '../../checks/judge/reply.ts';
import type { VoteResult } from '../../checks/judge/voting.ts';
import { findMajority, holdVote } from '../../checks/judge/voting.ts';
import type { Check } from '../../checks/registry.ts';
import type { JudgeCheck } from '../../checks/types/judge.ts';
import { gradeUnchecked } from '../../checks/unchecked.ts';
import { messageOf } from '../../common/diagnostic.ts';
import { clip } from '../../common/text.ts';
import type { CheckResult, Evidence, Match } from '../../schema/check-result.ts';
import { listFindings, matchSchema, voteSchema } from '../../schema/check-result.ts';
import { fingerprint, sha256 } from '../../schema/fingerprint.ts';
import type { Trial } from '../../schema/trial.ts';
import { totalTokens } from '../../schema/trial.ts';
import { groupCriteria } from '../../spending/judge-estimate.ts';
import { nameJudge } from '../../wording/run.ts';
import type { Judge } from './open.ts';

type Judged = Omit<CheckContext, 'judge' | 'run'>;

export interface Judging {
  findings: Map<object, Finding>;
  spent?: Trial['judge'];
}

const NOT_RUN = 'the check was not run, since no judge was asked';

/** The votes on one piece of work, which the meter admits together, and only if some are not in the cache. */
interface Hearing extends Judging {
  task: string;
  admission?: ReturnType<Judge['admit']>;
  outcomes: VoteResult[];
}

/** All that a criterion's finding needs besides the evidence, as it is cached. */
const rulingSchema = z.object({ votes: z.array(voteSchema), matches: z.array(matchSchema) });

type Ruling = z.output<typeof rulingSchema>;

/** Decides a scenario's criteria. Those on the same evidence share their calls. `earlier` has results that may still stand. */
export async function judgeWork(
  judge: Judge | undefined,
  checks: Check[],
  prompts: string[],
  work: Judged,
  earlier: CheckResult[] = [],
): Promise<Judging> {
  const groups = groupCriteria(checks);
  const judging: Hearing = { findings: new Map(), task: JSON.stringify(groups), outcomes: [] };
  for (const group of groups) {
    const findings = judge
      ? await judgeGroup(judge, group, prompts.map(work.redact), work, earlier, judging).catch((thrown) =>
          group.map(() => gradeUnchecked(thrown)),
        )
      : refuse(group, { cause: NOT_RUN, unjudged: 'absent' });
    for (const [index, check] of group.entries()) {
      const { verdict, evidence } = findings[index] as Finding;
      judging.findings.set(check, { verdict, evidence: { criterion: check.criterion, ...evidence } });
    }
  }
  const { findings, spent, admission, outcomes } = judging;
  const close = await admission?.catch(() => undefined);
  close?.(spent, outcomes.find(({ fault }) => fault)?.fault);
  return { findings, spent };
}

function refuse(group: JudgeCheck[], evidence: Evidence): Finding[] {
  return group.map(() => ({ verdict: 'error', evidence }));
}

async function judgeGroup(
  judge: Judge,
  group: JudgeCheck[],
  prompts: string[],
  work: Judged,
  earlier: CheckResult[],
  judging: Hearing,
): Promise<Finding[]> {
  const exhibits = gatherExhibits(group[0] as JudgeCheck, work);
  const shown = formatEvidence(prompts, exhibits, '=====');
  const { votes } = judge.identity;
  const about = { shown: sha256(shown), judge: judge.fingerprint };
  const rulings = new Map<string, Ruling & { fault?: string }>();
  for (const { criterion } of group) {
    const question = fingerprint({ criterion, ...about });
    const stored = earlier
      .flatMap(listFindings)
      .find(({ verdict, evidence }) => verdict !== 'error' && evidence.questionFingerprint === question);
    const { data } = rulingSchema.safeParse(stored?.evidence ?? judge.recall(question));
    if (data && findMajority(data.votes, votes) && !hasCopiedVote(data.votes, shown)) rulings.set(criterion, data);
  }

  const criteria = [...new Set(group.map(({ criterion }) => criterion))].filter((criterion) => !rulings.has(criterion));
  if (criteria.length > 0) judging.admission ??= judge.admit(judging.task);
  const refusal = criteria.length > 0 ? await judging.admission?.then(() => undefined, messageOf) : undefined;
  const outcomes = refusal
    ? criteria.map((): VoteResult => ({ ballots: [], fault: `the judge was not asked, since ${refusal}` }))
    : await holdVote({ prompts, exhibits, criteria: criteria.map(work.redact) }, votes, (prompt) =>
        ask(judge, prompt, judging),
      );
  judging.outcomes.push(...outcomes);
  for (const [index, criterion] of criteria.entries()) {
    const { ballots, fault } = outcomes[index] as VoteResult;
    const ruling = toRuling(ballots, findMajority(ballots, votes), { prompts, exhibits }, work);
    rulings.set(criterion, { ...ruling, fault });
    if (!fault) judge.remember(fingerprint({ criterion, ...about }), ruling);
  }

  const stored = work.keepOutput(shown, false);
  return group.map(({ criterion }) => {
    const { fault, ...ruling } = rulings.get(criterion) as Ruling & { fault?: string };
    const verdict = findMajority(ruling.votes, votes) ?? 'error';
    const cited = ruling.votes.flatMap((vote) =>
      vote.verdict === verdict ? vote.quotes.flatMap(({ event }) => event ?? []) : [],
    );
    const evidence = {
      ...ruling,
      ...(cited.length > 0 && { events: [...new Set(cited)].sort((a, b) => a - b) }),
      judge: nameJudge(judge.identity),
      questionFingerprint: fingerprint({ criterion, ...about }),
      stored,
      ...(fault && { cause: fault, unjudged: refusal ? 'refused' : 'failed' }),
    };
    return { verdict, evidence };
  });
}

async function ask(judge: Judge, prompt: string, judging: Judging): Promise<string> {
  const { end, usage, cost, answer } = await judge.ask(prompt);
  const spent = judging.spent ?? { calls: 0 };
  judging.spent = {
    calls: spent.calls + 1,
    tokens: usage ? (spent.tokens ?? 0) + totalTokens(usage) : spent.tokens,
    cost: cost === undefined ? spent.cost : (spent.cost ?? 0) + cost,
  };
  if (end.status === 'completed') return answer;
  const endings = {
    timeout: 'it ran out of time',
    interrupted: 'the run was interrupted',
    'budget-exceeded': 'it kept trying to use tools',
  };
  throw new Error('message' in end ? end.message : endings[end.status]);
}

/** The quotes of the side that won are the check's matches. */
function toRuling(
  ballots: Ballot[],
  winner: Ballot['verdict'] | undefined,
  { prompts, exhibits }: { prompts: string[]; exhibits: Exhibit[] },
  { redact }: Judged,
): Ruling {
  const matches = new Map<string, Match>();
  const votes = ballots.map(({ reason, quotes, verdict }) => {
    const located = quotes.slice(0, 10).flatMap((quote) => (quote && locateQuote(quote, exhibits)) || []);
    for (const { match } of located) if (match && verdict === winner) matches.set(JSON.stringify(match), match);
    const unplaced = quotes
      .slice(0, 10)
      .filter((quote) => quote && !locateQuote(quote, exhibits))
      .map((quote) => ({
        text: clip(redact(quote), 1000),
        inPrompt: prompts.some((prompt) => findPassage(quote, prompt, false)),
      }));
    return {
      reason: clip(redact(reason), 2000),
      quotes: located.map(({ quote }) => quote),
      ...(unplaced.length > 0 && { unplaced }),
      verdict,
    };
  });
  return { votes, matches: [...matches.values()] };
}
