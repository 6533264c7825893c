import { suggest } from '../common/diagnostic.ts';

/** "Did you mean …?" when a choice is near, and nothing otherwise: for choices that would make a useless list. */
export function suggestNear(given: string, choices: readonly string[]): string | undefined {
  const suggestion = suggest(
    given,
    choices.filter((choice) => choice !== given),
  );
  return suggestion?.startsWith('Did you mean') ? suggestion : undefined;
}
