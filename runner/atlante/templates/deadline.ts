import { createContext, Script } from 'node:vm';
import { codeOf, error, InputError, type Place } from '../../common/diagnostic.ts';

/**
 * Gives a function that runs work within one allowance of time for all of its calls. A pack's schema or template can
 * loop for ever, as with a pattern that backtracks, and only the timeout of `vm` interrupts code that never yields.
 */
export function startDeadline(limitMs: number): <Result>(at: Place, work: () => Result) => Result {
  const end = performance.now() + limitMs;
  const context = createContext();
  const script = new Script('work()');
  return (at, work) => {
    const timeout = Math.ceil(end - performance.now());
    context.work = work;
    try {
      if (timeout > 0) return script.runInContext(context, { timeout });
    } catch (thrown) {
      if (codeOf(thrown) !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw thrown;
    }
    const next = 'Look for a pattern or a partial that does not end.';
    throw new InputError(error('template-render-failed', `The templates took over ${limitMs / 1000} s.`, { at, next }));
  };
}
