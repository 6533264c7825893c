/**
 * Matches a path against a glob in which only `*`, `**` and `?` are special, so that `[id].tsx` and `(app)` are plain
 * names. Glob libraries compile to regular expressions that an agent's long file name can stall; this takes
 * pattern × path steps at most.
 */
export function matchesGlob(glob: string, path: string): boolean {
  return matchWildcards(glob.normalize().split('/'), path.normalize().split('/'), '**', (segment, name) =>
    matchWildcards([...segment], [...name], '*', (wanted, character) => wanted === '?' || wanted === character),
  );
}

/** The same for a text in which `*` alone is special, and stands for anything. */
export function matchesText(pattern: string, text: string): boolean {
  return matchWildcards([...pattern], [...text], '*', (wanted, character) => wanted === character);
}

export function isGlob(pattern: string): boolean {
  return /[*?]/.test(pattern);
}

function matchWildcards(
  pattern: string[],
  items: string[],
  star: string,
  accepts: (wanted: string, item: string) => boolean,
): boolean {
  let next = 0;
  let lastStar = -1;
  let resumeAt = 0;
  for (let at = 0; at < items.length; ) {
    const wanted = pattern[next];
    if (wanted === star) {
      lastStar = next++;
      resumeAt = at;
    } else if (wanted !== undefined && accepts(wanted, items[at] ?? '')) {
      next++;
      at++;
    } else if (lastStar >= 0) {
      next = lastStar + 1;
      at = ++resumeAt;
    } else {
      return false;
    }
  }
  return pattern.slice(next).every((wanted) => wanted === star);
}

/** Choices in braces, which other tools' globs have and these do not. */
export const BRACES = /\{([^{}]*,[^{}]*)\}/;

/** The line of a .gitignore that names this path alone. */
export function toIgnoreRule(path: string): string {
  return `/${path.replace(/[\\*?[ ]/g, '\\$&')}`;
}
