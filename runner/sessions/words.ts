import { statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { decodeText, unifyLineEnds } from '../common/text.ts';
import { findRealPath } from '../disk/disk.ts';
import { readGit } from '../git/read.ts';
import { readSmallFile } from '../hosts/files.ts';
import { countStepsBefore, type PastSession } from '../hosts/past/reading.ts';
import { createQuoteFinder } from '../rules/quotes.ts';
import type { RuleSource } from '../schema/rule.ts';

/** Instructions seldom change, so a few finders serve all sessions. */
const MOST_FINDERS = 200;

/** Tells whether a session was given the words of a rule: from its log, or failing that from git. */
export class WordsGiven {
  readonly #root: string;
  readonly #answers = new Map<string, Promise<string | undefined>>();
  readonly #finders = new Map<string, ReturnType<typeof createQuoteFinder>>();

  constructor(root: string) {
    this.#root = root;
  }

  /** Undefined if nothing can tell. `skills` are those that the session loaded. */
  async has(session: PastSession, { file, quote }: RuleSource, skills: string[]): Promise<boolean | undefined> {
    const skill = /(?:^|\/)skills\/([^/]+)\//.exec(file)?.[1] ?? /([^/]+)\/SKILL\.md$/.exec(file)?.[1];
    const { instructions, skills: offered } = session.given;
    if (
      [...(instructions ?? []).map(({ text }) => text), offered?.listing ?? ''].some((text) => this.#holds(text, quote))
    )
      return true;
    const { events } = session.transcript;
    const hasRead = (name: string): boolean =>
      events.some(
        (event) =>
          event.type === 'tool' &&
          event.status === 'ok' &&
          /^(read|shell)$/.test(event.tool) &&
          Boolean(event.target?.includes(name)) &&
          this.#holds(event.output?.replace(/^ *\d+[\t→.:] ?/gm, '') ?? '', quote),
      );
    // No log has the text of a skill or of a subagent among the instructions.
    const agent = /(?:^|\/)agents\/([^/.]+)\./.exec(file)?.[1];
    const isUsed = skill
      ? skills.includes(skill)
      : agent
        ? events.some(({ subagent }) => subagent === agent)
        : !instructions;
    if (!isUsed) return hasRead(file);
    return this.#wasThere(session, { file, quote });
  }

  /** The number of steps that came before the words did, as when a session was resumed after an edit. */
  countEarlier({ given, transcript }: PastSession, { quote }: RuleSource): number {
    const { atMs: since = 0 } = given.instructions?.find(({ text }) => this.#holds(text, quote)) ?? {};
    return countStepsBefore(transcript.events, since);
  }

  async #wasThere({ commit, startedAt }: PastSession, { file, quote }: RuleSource): Promise<boolean | undefined> {
    const real = findRealPath(join(this.#root, file));
    const today = real && readSmallFile(real);
    if (today && statSync(real).mtimeMs < startedAt && this.#holds(decodeText(today), quote)) return true;
    // Git has a link as the path that it leads to.
    const path = `./${real ? relative(this.#root, real) : file}`;
    const log = await this.#ask('log', '--first-parent', '--format=%H %ct', '--', path);
    if (!log) return undefined;
    const dated = log
      .split('\n')
      .map((line) => line.split(' '))
      .find(([, time]) => Number(time) * 1000 <= startedAt)?.[0];
    const atCommit = commit && /^[0-9a-f]+$/.test(commit) ? await this.#ask('show', `${commit}:${path}`) : undefined;
    const text = atCommit ?? (dated && (await this.#ask('show', `${dated}:${path}`)));
    // A shallow clone does not know what came before its first commit.
    if (!text && (await this.#ask('rev-parse', '--is-shallow-repository')) === 'true') return undefined;
    return this.#holds(text ?? '', quote);
  }

  #holds(text: string, quote: string): boolean {
    if (this.#finders.size > MOST_FINDERS) this.#finders.clear();
    const find = this.#finders.get(text) ?? createQuoteFinder(unifyLineEnds(text));
    this.#finders.set(text, find);
    return find(quote) !== undefined;
  }

  #ask(...args: string[]): Promise<string | undefined> {
    const answer = this.#answers.get(args.join()) ?? readGit(this.#root, args).catch(() => undefined);
    this.#answers.set(args.join(), answer);
    return answer;
  }
}
