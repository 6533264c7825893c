import { z } from 'zod';
import type { CheckContext, Finding } from '../checks/context.ts';
import type { Exhibit } from '../checks/judge/exhibits.ts';
import { gatherExhibits } from '../checks/judge/exhibits.ts';
import type { Ballot } from '../checks/judge/prompt.ts';
import { formatEvidence } from '../checks/judge/prompt.ts';
import { locateQuote } from '../checks/judge/quotes.ts';
import type { Outcome } from '../checks/judge/voting.ts';
import { findMajority, holdVote } from '../checks/judge/voting.ts';
import type { Check } from '../checks/registry.ts';
import type { JudgeCheck } from '../checks/types/judge.ts';
import { listSources } from '../checks/types/judge.ts';
import { messageOf } from '../common/diagnostic.ts';
import { clip } from '../common/text.ts';
import type { CheckResult, Evidence, Match } from '../schema/check-result.ts';
import { matchSchema, voteSchema } from '../schema/check-result.ts';
import { fingerprint, sha256 } from '../schema/fingerprint.ts';
import type { Trial } from '../schema/trial.ts';
import { totalTokens } from '../schema/trial.ts';
import { nameJudge } from '../stats/describe-run.ts';
import type { Judge } from './judge.ts';

type Work = Omit<CheckContext, 'judge' | 'run'>;

export interface Judging {
  findings: Map<object, Finding>;
  spent?: Trial['judge'];
}

const NOT_RUN = 'the check was not run, since eval.judge names no judge';

/** All that a criterion's finding needs besides the evidence, as it is cached. */
const rulingSchema = z.object({ votes: z.array(voteSchema), matches: z.array(matchSchema) });

type Ruling = z.output<typeof rulingSchema>;

/** Decides a scenario's criteria. Those on the same evidence share their calls. `earlier` has results that may still stand. */
export async function judgeWork(
  judge: Judge | undefined,
  checks: Check[],
  prompts: string[],
  work: Work,
  earlier: CheckResult[] = [],
): Promise<Judging> {
  const judging: Judging = { findings: new Map() };
  const judged = checks.filter((check) => check.type === 'judge');
  for (const group of Map.groupBy(judged, (check) => JSON.stringify([listSources(check), check.paths])).values()) {
    const refuse = (evidence: Evidence): Finding[] => group.map(() => ({ verdict: 'error', evidence }));
    const findings = judge
      ? await judgeGroup(judge, group, prompts.map(work.redact), work, earlier, judging).catch((thrown) =>
          refuse({ cause: messageOf(thrown) }),
        )
      : refuse({ cause: NOT_RUN, unjudged: 'absent' });
    for (const [index, check] of group.entries()) {
      const { verdict, evidence } = findings[index] as Finding;
      judging.findings.set(check, { verdict, evidence: { criterion: check.criterion, ...evidence } });
    }
  }
  return judging;
}

async function judgeGroup(
  judge: Judge,
  group: JudgeCheck[],
  prompts: string[],
  work: Work,
  earlier: CheckResult[],
  judging: Judging,
): Promise<Finding[]> {
  const exhibits = gatherExhibits(group[0] as JudgeCheck, work);
  const shown = formatEvidence(prompts, exhibits, '=====');
  const { votes } = judge.identity;
  const about = { shown: sha256(shown), judge: judge.fingerprint };
  const rulings = new Map<string, Ruling & { fault?: string }>();
  for (const { criterion } of group) {
    const question = fingerprint({ criterion, ...about });
    const stored = earlier.find(
      ({ verdict, evidence }) => verdict !== 'error' && evidence.questionFingerprint === question,
    );
    const { data } = rulingSchema.safeParse(stored?.evidence ?? judge.recall(question));
    if (data && findMajority(data.votes, votes)) rulings.set(criterion, data);
  }

  const criteria = [...new Set(group.map(({ criterion }) => criterion))].filter((criterion) => !rulings.has(criterion));
  const outcomes = await holdVote({ prompts, exhibits, criteria }, votes, (prompt) => ask(judge, prompt, judging));
  for (const [index, criterion] of criteria.entries()) {
    const { ballots, fault } = outcomes[index] as Outcome;
    const ruling = toRuling(ballots, findMajority(ballots, votes), exhibits, work);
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
      ...(fault && { cause: fault, unjudged: 'failed' }),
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

/** Only the quotes of the side that won are marked. */
function toRuling(
  ballots: Ballot[],
  winner: Ballot['verdict'] | undefined,
  exhibits: Exhibit[],
  { redact }: Work,
): Ruling {
  const matches = new Map<string, Match>();
  const votes = ballots.map(({ reason, quotes, verdict }) => {
    const located = quotes.slice(0, 10).flatMap((quote) => (quote && locateQuote(quote, exhibits)) || []);
    for (const { match } of located) if (match && verdict === winner) matches.set(JSON.stringify(match), match);
    return { reason: clip(redact(reason), 2000), quotes: located.map(({ quote }) => quote), verdict };
  });
  return { votes, matches: [...matches.values()] };
}
