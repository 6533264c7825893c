import pLimit from 'p-limit';
import { listPrefixes } from '../disk/disk.ts';
import { askIgnoreRules, readIgnoreRules } from './ignored.ts';
import { readGit } from './read.ts';
import { openGit, splitItems } from './run.ts';

const LIST_FORCED = ['ls-files', '-z', '--cached', '--ignored', '--exclude-standard'];

/** The source, line, rule and path. */
const FIELDS_OF_ANSWER = 4;

/** Tells which paths git ignores or would, though they may be gone. One git answers all, since starting it takes longer than grading a session. */
export class IgnoredFilter {
  readonly #root: string;
  readonly #known = new Map<string, boolean>();
  readonly #inTurn = pLimit(1);
  /** The ignored files that are tracked all the same, with their folders. Null outside a repository. */
  #forced?: Set<string> | null;
  #git?: { process: ReturnType<typeof openGit>; output: AsyncIterator<string> };

  constructor(root: string) {
    this.#root = root;
  }

  async list(paths: string[]): Promise<string[]> {
    const fresh = [...new Set(paths)].filter(
      (path) => !this.#known.has(path) && !path.startsWith('../') && !path.includes('\0'),
    );
    if (fresh.length > 0) await this.#inTurn(() => this.#learn(fresh));
    return paths.filter((path) => this.#known.get(path));
  }

  close(): void {
    this.#git?.process.stdin.end();
    this.#git = undefined;
  }

  async #learn(paths: string[]): Promise<void> {
    if (this.#forced === undefined)
      this.#forced = await readGit(this.#root, LIST_FORCED).then(
        (output) => new Set(splitItems(output).flatMap(listPrefixes)),
        () => null,
      );
    if (!this.#forced) return;
    const rules = readIgnoreRules(await this.#ask(paths.flatMap((path) => [path, `${path}/`])));
    for (const path of paths)
      this.#known.set(path, !this.#forced.has(path) && (rules.has(path) || rules.has(`${path}/`)));
  }

  /** Git dies of some paths, such as one behind a link, and then starts again for the next question. */
  async #ask(paths: string[]): Promise<string> {
    const { args, input } = askIgnoreRules(paths);
    if (!this.#git) {
      const process = openGit(this.#root, [...args, '--non-matching']);
      this.#git = { process, output: process.stdout.setEncoding('utf8')[Symbol.asyncIterator]() };
    }
    const { process, output } = this.#git;
    process.stdin.write(input);
    let answer = '';
    for (let owed = FIELDS_OF_ANSWER * paths.length; owed > 0; ) {
      const { done, value } = await output.next();
      if (done) {
        this.close();
        break;
      }
      answer += value;
      owed -= value.split('\0').length - 1;
    }
    return answer;
  }
}
