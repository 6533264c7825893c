import { type Diagnostic, InputError } from './diagnostic.ts';

/** Runs one step, adding its refusal to `diagnostics`, so that the next step can still report its own mistakes. */
export function collectErrors<Result>(diagnostics: Diagnostic[], step: () => Result): Result | undefined {
  try {
    return step();
  } catch (thrown) {
    if (!(thrown instanceof InputError)) throw thrown;
    for (const diagnostic of thrown.diagnostics) diagnostics.push(diagnostic);
    return undefined;
  }
}

/** One mistake in a shared file is met once for each of its users. */
export function dropRepeats(diagnostics: Diagnostic[]): Diagnostic[] {
  return [...new Map(diagnostics.map((item) => [JSON.stringify([item.code, item.message, item.at]), item])).values()];
}

export function hasErrors(diagnostics: Diagnostic[]): boolean {
  return diagnostics.some(({ severity }) => severity === 'error');
}
