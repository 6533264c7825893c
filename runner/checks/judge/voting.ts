import { messageOf } from '../../common/diagnostic.ts';
import { clip } from '../../common/text.ts';
import type { Exhibit } from './exhibits.ts';
import { formatEvidence, formatQuestion } from './prompt.ts';
import { findPassage, locateQuote } from './quotes.ts';
import type { Ballot } from './reply.ts';
import { readReply } from './reply.ts';

/** One question to a model. It throws when the model gives no reply. */
export type Ask = (prompt: string) => Promise<string>;

export interface Case {
  prompts: string[];
  exhibits: readonly Exhibit[];
  criteria: string[];
}

/** The votes that were cast on one criterion. With `fault`, they reached no majority. */
export interface VoteResult {
  ballots: Ballot[];
  fault?: string;
}

/** Asks until each criterion has more than half of `votes` on one side, so a third vote is cast only when two differ. */
export async function holdVote(matter: Case, votes: number, ask: Ask): Promise<VoteResult[]> {
  const outcomes = matter.criteria.map((): VoteResult => ({ ballots: [] }));
  const isOpen = ({ ballots, fault }: VoteResult): boolean => fault === undefined && !findMajority(ballots, votes);
  const shown = formatEvidence(matter.prompts, matter.exhibits, '');
  try {
    while (outcomes.some(isOpen)) {
      let waiting = outcomes.filter(isOpen);
      let complaint: string | undefined;
      for (let tries = 0; tries < 2 && waiting.length > 0; tries++) {
        // Every call has all of the criteria, so that each vote answers the same question.
        const reply = readReply(
          await ask(formatQuestion(matter.prompts, matter.exhibits, matter.criteria, complaint)),
          outcomes.length,
          shown,
        );
        waiting = waiting.filter((outcome) => {
          const ballot = typeof reply === 'string' ? undefined : reply[outcomes.indexOf(outcome)];
          const fault = ballot ? findInvention(ballot, matter) : String(reply);
          if (ballot && !fault) outcome.ballots.push(ballot);
          else if (tries > 0) outcome.fault = `the judge's reply could not be used, twice: ${fault}`;
          complaint = fault ?? complaint;
          return fault !== undefined;
        });
      }
    }
  } catch (thrown) {
    for (const outcome of outcomes.filter(isOpen)) outcome.fault = `the judge did not answer: ${messageOf(thrown)}`;
  }
  return outcomes;
}

export function findMajority(
  ballots: readonly Pick<Ballot, 'verdict'>[],
  votes: number,
): Ballot['verdict'] | undefined {
  return (['pass', 'fail'] as const).find(
    (side) => ballots.filter(({ verdict }) => verdict === side).length > votes / 2,
  );
}

/** A quote of the task or of a heading proves nothing, but it is no invention. */
function findInvention({ quotes }: Ballot, { prompts, exhibits }: Case): string | undefined {
  const frame = [...prompts, ...exhibits.map(({ title }) => title)];
  const invented = quotes.find(
    (quote) => !locateQuote(quote, exhibits) && !frame.some((text) => findPassage(quote, text, false)),
  );
  return invented && `it quoted ${JSON.stringify(clip(invented, 120))}, which is not in the evidence`;
}
