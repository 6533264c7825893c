/** For a step that the work can do without, such as tidying up after an agent. Undefined if it throws. */
export function ignoreFailure<Result>(step: () => Result): Result | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}

export function succeeds(step: () => unknown): boolean {
  return ignoreFailure(() => [step()]) !== undefined;
}
