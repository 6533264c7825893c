import { BRACES, isGlob, matchesGlob } from '../common/glob.ts';
import type { Typo } from '../common/pattern.ts';
import { isWithin } from '../common/safe-path.ts';
import { compareText } from '../common/text.ts';
import type { CheckContext } from './context.ts';
import type { Mistake } from './definition.ts';

/** The globs that a check has, each with its keys. */
export function listGlobs(check: object): [keys: (string | number)[], glob: string][] {
  return Object.entries(check).flatMap(([key, value]) =>
    ['paths', 'added'].includes(key) && Array.isArray(value)
      ? value.map((glob, index): [(string | number)[], string] => [[key, index], glob])
      : [],
  );
}

/** A plain path stands for a file, or for all that is in a folder. */
export function coversPath(glob: string, path: string): boolean {
  return matchesGlob(glob, path) || (!isGlob(glob) && isWithin(glob.normalize(), path.normalize()));
}

/** The folders that the globs name before their first wildcard. */
export function listRoots(globs: readonly string[]): string[] {
  return globs.flatMap((glob) => glob.replace(/(^|\/)[^/]*[*?].*$/, '') || []);
}

/**
 * The paths that the globs cover. Ignored ones count only for a glob that starts in a named folder and covers nothing
 * else, as `dist/**` does, so that installed packages and caches are never searched by accident.
 */
export function pickPaths(globs: readonly string[], sources: readonly string[], ignored: readonly string[]): string[] {
  const picked = globs.flatMap((glob) => {
    const covered = sources.filter((path) => coversPath(glob, path));
    return covered.length > 0 || listRoots([glob]).length === 0
      ? covered
      : ignored.filter((path) => coversPath(glob, path));
  });
  return [...new Set(picked)].sort(compareText);
}

/** The files that the globs cover when the agent stopped, without those of the harness that it left alone. */
export function listFiles(
  globs: readonly string[],
  { frozen, harness }: Pick<CheckContext, 'frozen' | 'harness'>,
): string[] {
  const changed = new Set([...frozen.changes, ...frozen.ignoredChanges].map(({ path }) => path));
  const files = [...frozen.tree].filter(
    ([path, { kind }]) => kind === 'file' && (!harness.has(path) || changed.has(path) || globs.includes(path)),
  );
  const list = (isIgnored: boolean): string[] =>
    files.flatMap(([path, { ignored }]) => (Boolean(ignored) === isIgnored ? path : []));
  return pickPaths(globs, list(false), list(true));
}

/** A file that the glob would match. */
export function exampleOf(glob: string): string {
  return glob.replaceAll('**/', '').replace(/\*+/g, 'echo').replaceAll('?', 'e');
}

export function findChoiceTypo(check: object, one: string, other: string): Typo | undefined {
  if (one in check !== other in check) return undefined;
  return {
    message: `This check needs either "${one}" or "${other}"`,
    next: `Write "${one}" for one file, or "${other}" for a list of globs.`,
  };
}

/** `*.{js,ts}` as two globs. */
export function spellChoices(glob: string): string[] {
  return (
    BRACES.exec(glob)?.[1]
      ?.split(',')
      .map((choice) => glob.replace(BRACES, () => choice.trim())) ?? [glob]
  );
}

/** What other tools' globs have and these do not, unless a file is really named so. */
export function findGlobMistake(glob: string, files: string[]): Omit<Mistake, 'keys'> | undefined {
  const refused = BRACES.test(glob) || /^!|\(.*\|.*\)/.test(glob);
  // Brackets are also how web frameworks name files, as in app/[id]/page.tsx.
  const hasClass = /\[!?(\w-\w)+\]|\.\w*\[\w+\]\w*$/.test(glob);
  if (!(refused || hasClass) || files.some((file) => matchesGlob(glob, file))) return undefined;
  const entries = spellChoices(glob).map((choice) => JSON.stringify(choice));
  const message = `Only *, ** and ? are special in a glob, so the rest of "${glob}" is taken as plain text.`;
  const next = entries.length > 1 ? `Write ${entries.join(', ')}.` : 'List each path or glob.';
  return { code: 'unsupported-glob', message, next, refused };
}

/** `*.ts` stays at the root, where a .gitignore would look in every folder. */
export function findShallowMistake(glob: string, files: string[]): Omit<Mistake, 'keys'> | undefined {
  if (glob.includes('/') || !isGlob(glob) || files.some((file) => matchesGlob(glob, file))) return undefined;
  if (!files.some((file) => !file.startsWith('.') && matchesGlob(`**/${glob}`, file))) return undefined;
  const message = `"${glob}" matches only files at the top level, but all such files are in subfolders.`;
  return { code: 'shallow-glob', message, next: `Write "**/${glob}".` };
}
