import { z } from 'zod';
import { plural } from '../../common/units.ts';

const replySchema = z.object({
  verdicts: z.array(
    z.object({
      reason: z.string().trim().min(1),
      quotes: z.array(z.string().trim()).default([]),
      verdict: z
        .string()
        .trim()
        .toLowerCase()
        .pipe(z.enum(['pass', 'fail'])),
    }),
  ),
});

export type Ballot = z.output<typeof replySchema>['verdicts'][number];

/** Some models print their reasoning first. If it never ends, there is no reply. */
const THINKING = /^\s*<(think|thinking)>.*?(<\/\1>|$)/s;
const FENCE = /^```\w*|```$/g;

/**
 * The reply's verdicts, or what is wrong with it. `shown` is all that the judge was shown. Words around the object are
 * passed over, unless that holds verdicts too: the words might then be the judge's own answer, and the object a quotation.
 */
export function readReply(reply: string, count: number, shown: string): Ballot[] | string {
  const said = reply.replace(THINKING, '').trim();
  const object = /verdict(s|pass|fail)/.test(keepLetters(shown))
    ? said.replace(FENCE, '')
    : said.slice(Math.max(0, said.search(/\{\s*"verdicts"/)), said.lastIndexOf('}') + 1);
  let value: unknown;
  try {
    value = JSON.parse(object);
  } catch {
    return 'it was not one JSON object and nothing else';
  }
  const verdicts = replySchema.safeParse(value).data?.verdicts;
  if (!verdicts) return 'it did not give a reason, a list of quotes and "pass" or "fail" for each criterion';
  if (verdicts.length !== count)
    return `it had ${plural(verdicts.length, 'verdict')} for ${plural(count, 'criterion', 'criteria')}`;
  return hasCopiedVote(verdicts, shown) ? 'it repeated a verdict that stands in the evidence' : verdicts;
}

/** Whether what the judge was shown holds one of these votes, with its reason. */
export function hasCopiedVote(votes: readonly Pick<Ballot, 'reason' | 'verdict'>[], shown: string): boolean {
  const letters = keepLetters(shown);
  return votes.some(
    ({ reason, verdict }) => letters.includes(`verdict${verdict}`) && letters.includes(`reason${keepLetters(reason)}`),
  );
}

/** What stays the same when JSON is indented, escaped, put in a diff or written as YAML. */
function keepLetters(text: string): string {
  return text
    .replace(/\\{1,8}(?:u([\da-fA-F]{4})|[nrt])/g, (_, code?: string) =>
      code ? String.fromCharCode(Number.parseInt(code, 16)) : '',
    )
    .replace(/\P{L}+/gu, '')
    .toLowerCase();
}
