/** The start and the end of a secret in a text. */
export type Span = [start: number, end: number];

/** Every match of a global pattern that cannot match nothing. `matchAll` copies its pattern, which dwarfs the search of a short text. */
export function findAll(text: string, pattern: RegExp): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) matches.push(match);
  return matches;
}

export function toSpan({ 0: match, index }: RegExpExecArray): Span {
  return [index, index + match.length];
}
