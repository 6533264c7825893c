import { posix } from 'node:path';
import { escapePattern } from '../../common/pattern.ts';
import { isBinary } from '../../common/text.ts';
import { listFolder } from '../../disk/disk.ts';
import type { FileContent } from '../../schema/files.ts';
import type { Collector } from '../collector.ts';
import { joinPath } from './find.ts';

/** What a host looks for in a skill, and in a plugin. */
const SKILL_PARTS = ['SKILL.md', 'scripts', 'references', 'assets'];
const PLUGIN_PARTS = ['skills', 'agents', 'commands', 'output-styles', 'workflows', 'bin'];

/** What comes before a path that plainly starts at the root, as in `../docs` or `$CLAUDE_PLUGIN_ROOT/docs`, or before any. */
const FROM_ROOT = String.raw`(\.\.|[}T]"?)/`;
const FROM_ANYWHERE = String.raw`^|[\s"'\x60(]|[.}T]"?/`;

/** Cases, their results, and Trialbook's own settings. */
const ANSWERS =
  /^(evals?|trials|.+-workspace|trialbook\.jsonc?|(evals?|eval[-_]queries|trigger[-_]\w+|.+\.eval)\.jsonc?)$/;

/** The files below `folder`, less its cases and what `isOut` picks. Each path is from that folder. */
export function readFiles(
  collector: Collector,
  folder: string,
  isOut: (path: string) => boolean,
  tops = [''],
): FileContent[] {
  const shorten = (path: string): string => posix.relative(`/${folder}`, `/${path}`);
  const skip = (path: string): boolean => {
    const isAnswer =
      ANSWERS.test(posix.basename(path)) &&
      (path.endsWith('/evals') || !shorten(path).includes('/') || collector.isSkill(posix.dirname(path)));
    if (isAnswer) collector.leftOut.push(`${path}: it contains test cases or their answers`);
    return isAnswer || collector.isEvidence(path) || isOut(path) || collector.isUnshipped(path, folder);
  };
  return tops
    .map((top) => joinPath(folder, top))
    .flatMap((place) => (place !== folder && skip(place) ? [] : collector.find(place || '**', skip)))
    .flatMap((match) => (skip(match.path) ? [] : (collector.take(match) ?? [])))
    .map((file) => ({ ...file, path: shorten(file.path), source: file.path }));
}

/**
 * Of a plugin or skill that is the whole project, which may also be a program: its usual parts, and each entry of the
 * root that they or `manifest` mention. With `runs`, every other folder too, since its programs may import from any.
 * A plugin that `isSlice` has only some of the root's skills, whose `scripts/` and `README.md` are their own.
 */
export function readRootFiles(
  collector: Collector,
  isOut: (path: string) => boolean,
  { manifest = '', runs = false, isSlice = false } = {},
): FileContent[] {
  const rest = new Map(listFolder(collector.root).map((entry) => [entry.name, entry.isFile()]));
  for (const name of rest.keys()) if (/^\.(?!(mcp|lsp)\.json$)/.test(name)) rest.delete(name);
  const names = [...rest].map(([name, isFile]) => `${escapePattern(name)}${isFile ? '\\b' : '(?=[/"])'}`);
  const choice = names.sort((a, b) => b.length - a.length).join('|');
  const listMentions = (text: string, start: string): string[] =>
    [...text.matchAll(new RegExp(`(?:${start})(${choice})`, 'gm'))].map((match) => match.at(-1) ?? '');
  const parts = isSlice ? PLUGIN_PARTS : [...SKILL_PARTS, ...PLUGIN_PARTS];
  const usual = [...rest.keys()].filter((name) => parts.includes(name) || (runs && !/\.md$|lock/i.test(name)));
  const files: FileContent[] = [];
  for (let found = new Set([...usual, ...listMentions(manifest, FROM_ANYWHERE)]); found.size > 0 && rest.size > 0; ) {
    const tops = [...rest.keys()].filter((name) => found.has(name) && rest.delete(name));
    const added = readFiles(collector, '', isOut, tops);
    files.push(...added);
    const text = added.flatMap(({ content }) => (isBinary(content) ? [] : content.toString())).join('\n');
    found = new Set(listMentions(text, isSlice ? FROM_ROOT : FROM_ANYWHERE));
  }
  return files;
}
