import { findLineStarts } from './marks.ts';

/** markdown-it records the lines of a block but not where its text is, so this finds each piece, reading forwards. */
export interface Locator {
  /** Confines the search to a block's lines, from 0 and with the end exclusive. */
  enter(lines: [number, number]): void;
  /** The offset of the next occurrence of `text` in the block. */
  find(text: string): number | undefined;
  /** Passes over the `](address)` that ends a link, which is not shown. */
  skipDestination(): void;
}

export function createLocator(source: string): Locator {
  const starts = findLineStarts(source);
  let cursor = 0;
  let limit = source.length;
  return {
    enter([first, last]) {
      cursor = Math.max(cursor, starts[first] ?? source.length);
      limit = starts[last] ?? source.length;
    },
    find(text) {
      const at = source.slice(cursor, limit).indexOf(text);
      if (at === -1) return undefined;
      cursor += at + text.length;
      return cursor - text.length;
    },
    skipDestination() {
      cursor += /^[*_`~]*\](\([^)]*\)|\[[^\]]*\])/.exec(source.slice(cursor, limit))?.[0].length ?? 0;
    },
  };
}
