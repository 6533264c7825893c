import { collectErrors } from '../../common/collect-errors.ts';
import { decodeText } from '../../common/text.ts';
import { splitFrontMatter } from '../../document/front-matter.ts';
import { fingerprintSources } from '../fingerprints.ts';
import type { NativeHost } from '../hosts.ts';
import { type Compiled, compile } from '../render/compile.ts';
import type { Prompt } from '../render/prompt.ts';
import type { Sources } from '../sources/sources.ts';
import { readBuiltFiles } from './built.ts';
import { readBuiltSources } from './manifest.ts';
import type { ManifestEntry } from './manifest-schema.ts';
import { isSame, type NativeFile, toNativeFile } from './native.ts';

/** Stands for the working directory's name, which may have been another at the build. */
const ANY_NAME = '\ue000';

/** These hold the user's text alone, up to the next heading. */
const PLAIN_SECTIONS = ['# Identity', '# Mission', '## Overview'].map(
  (heading) => new RegExp(`(?:^|\\n)${heading}\\r?\\n(.*?)(?=\\n#|$)`, 's'),
);

/** The paths of the built files that a build would now change, add or remove because the sources were edited. */
export function listStaleFiles(
  sources: Sources,
  compiled: Compiled,
  host: NativeHost,
  built: (NativeFile & ManifestEntry)[],
): string[] {
  const builtFrom = readBuiltSources(sources.resolver.home.root, host, built);
  const wanted = compiled.prompts.map((prompt) => {
    const file = toNativeFile(prompt, host, sources.outDirs);
    // Older releases of Atlante had another default folder for skills.
    const older = builtFrom === undefined && built.find(({ path }) => path === file.path.replace('/atlante/', '/'));
    return older && isSame(older, file) ? { ...file, path: older.path } : file;
  });
  const present = built.filter((file) => !compiled.absent.some((absent) => isSame(absent, file)));
  const texts = new Map(present.map(({ path, content }) => [path, decodeText(content)]));
  const removed = present.filter(({ path }) => !wanted.some((file) => file.path === path));
  const added = wanted.filter(({ path }) => !texts.has(path));
  let changed = wanted.filter(({ path, content }) => texts.has(path) && texts.get(path) !== decodeText(content));

  if (changed.length > 0) {
    if (builtFrom === undefined) {
      const { prompts } = compile(sources, ANY_NAME);
      const isCurrent = (file: NativeFile): boolean =>
        prompts.some((prompt) => isSame(prompt, file) && saysTheSame(prompt, texts.get(file.path) ?? ''));
      changed = changed.filter((file) => !isCurrent(file));
    } else if (builtFrom === fingerprintSources(sources)) changed = [];
  }
  return [...changed, ...added, ...removed].map(({ path }) => path).sort();
}

/**
 * Files rendered from another version of `sources`. Where that gives what today's give, the built file stands for both:
 * Atlante or an earlier release may have laid it out otherwise, and a comparison would take that for an edit.
 */
export function keepBuiltBytes(files: NativeFile[], sources: Sources, host: NativeHost): NativeFile[] {
  const built = collectErrors([], () => readBuiltFiles(sources.resolver.home.root, host));
  if (!built) return files;
  const compiled = compile(sources);
  const stale = new Set(listStaleFiles(sources, compiled, host, built));
  const current = new Map(built.flatMap(({ path, content }) => (stale.has(path) ? [] : [[path, content]])));
  const today = compiled.prompts.map((prompt) => toNativeFile(prompt, host, sources.outDirs));
  const rendered = new Map(today.map(({ path, content }) => [path, content]));
  return files.map((file) => {
    const content = rendered.get(file.path)?.equals(file.content) && current.get(file.path);
    return content ? { ...file, content } : file;
  });
}

/**
 * Whether a file that Atlante built still says what the sources say. Its templates word their fixed parts otherwise
 * than the built-in ones, so then the texts of the input are looked for in their order, and each list item must come from one.
 */
function saysTheSame({ description, text, input, builtIn }: Prompt, file: string): boolean {
  const { fields, body } = splitFrontMatter(file);
  if (!isEqual(description, String(fields?.description))) return false;
  if (!builtIn) return isEqual(text, body);
  const [ours, theirs] = [reduce(text), reduce(body)];
  const listParts = (value: unknown): string[] =>
    listTexts(value)
      .flatMap((leaf) => reduce(leaf).split(ANY_NAME))
      .filter((part) => part !== '' && ours.includes(part));
  const parts = listParts(input);
  const wasReordered = (list: unknown[]): boolean => {
    const starts = list.flatMap((entry) => listParts(entry).slice(0, 1));
    return holdsInOrder(ours, starts) && !holdsInOrder(theirs, starts);
  };
  const [ownItems, items] = [listItems(text), listItems(body)];
  const wasCut = (own: string): boolean =>
    parts.includes(own) && !items.includes(own) && items.some((item) => item.includes(own));
  return (
    parts.every((part) => theirs.includes(part)) &&
    !ownItems.some(wasCut) &&
    !listArrays(input).some(wasReordered) &&
    PLAIN_SECTIONS.every((section) => isEqual(section.exec(text)?.[1] ?? '', section.exec(body)?.[1] ?? '')) &&
    items.every((item) => parts.some((part) => item.includes(part) || part.includes(item)))
  );
}

function holdsInOrder(text: string, parts: string[]): boolean {
  let end = 0;
  return parts.every((part) => {
    const start = text.indexOf(part, end);
    end = start + part.length;
    return start >= 0;
  });
}

function listItems(text: string): string[] {
  return [...text.matchAll(/^(?:-|\d+\.) (.+)/gm)].map(([, item = '']) => reduce(item));
}

function isEqual(pattern: string, text: string): boolean {
  const [first = '', ...rest] = reduce(pattern).split(ANY_NAME);
  const actual = reduce(text);
  if (rest.length === 0) return actual === first;
  return actual.startsWith(first) && actual.endsWith(rest.at(-1) ?? '') && rest.every((part) => actual.includes(part));
}

/** Spacing and Markdown's escapes depend on the renderer. */
function reduce(text: string): string {
  return text.replace(/&#\d+;|[\s\\]/g, '');
}

function listTexts(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' ? Object.values(value ?? {}).flatMap(listTexts) : [];
}

function listArrays(value: unknown): unknown[][] {
  const inner = typeof value === 'object' ? Object.values(value ?? {}).flatMap(listArrays) : [];
  return Array.isArray(value) ? [value, ...inner] : inner;
}
