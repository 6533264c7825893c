import { type Context, createContext, Script } from 'node:vm';
import { codeOf } from '../../schema/diagnostic.ts';

const LIMIT_MS = 20_000;

/**
 * One allowance of time for all the templates of a build. A pack's schema or template can loop for ever, as with a
 * pattern that backtracks, and only the timeout of `vm` interrupts code that never yields.
 */
export class Deadline {
  #left: number;
  #context?: Context;
  #isRunning = false;

  constructor(limitMs = LIMIT_MS) {
    this.#left = limitMs;
  }

  run<Result>(work: () => Result): Result {
    if (this.#isRunning) return work();
    const tooSlow = new Error('The templates take too long; look for a pattern or a partial that does not end');
    if (this.#left < 1) throw tooSlow;
    this.#context ??= createContext();
    this.#context.work = work;
    this.#isRunning = true;
    const started = performance.now();
    try {
      return new Script('work()').runInContext(this.#context, { timeout: Math.ceil(this.#left) });
    } catch (thrown) {
      throw codeOf(thrown) === 'ERR_SCRIPT_EXECUTION_TIMEOUT' ? tooSlow : thrown;
    } finally {
      this.#isRunning = false;
      this.#left -= performance.now() - started;
    }
  }
}
