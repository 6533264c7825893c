import { posix } from 'node:path';
import { escapePattern } from '../../common/pattern.ts';
import { isBinary } from '../../common/text.ts';
import { listFolder } from '../../disk/disk.ts';
import type { FileContent } from '../../schema/files.ts';
import type { Collector } from '../collector.ts';
import { joinPath } from './find.ts';

/** What a host looks for in a plugin or a skill. */
const PARTS = [
  'SKILL.md',
  'scripts',
  'references',
  'assets',
  'skills',
  'agents',
  'commands',
  'output-styles',
  'workflows',
  'bin',
];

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
 */
export function readRootFiles(
  collector: Collector,
  isOut: (path: string) => boolean,
  manifest: string,
  runs: boolean,
): FileContent[] {
  const rest = new Map(listFolder(collector.root).map((entry) => [entry.name, entry.isFile()]));
  for (const name of rest.keys()) if (/^\.(?!(mcp|lsp)\.json$)/.test(name)) rest.delete(name);
  const files: FileContent[] = [];
  const isUsual = (name: string): boolean => PARTS.includes(name) || (runs && !/\.md$|lock/i.test(name));
  for (let [text, isFirst] = [manifest, true]; text !== ''; isFirst = false) {
    const isMentioned = (name: string): boolean =>
      new RegExp(`(^|[\\s"'\`(]|[.}T]"?/)${escapePattern(name)}${rest.get(name) ? '\\b' : '[/"]'}`, 'm').test(text);
    const tops = [...rest.keys()].filter((name) => (isFirst && isUsual(name)) || isMentioned(name));
    for (const name of tops) rest.delete(name);
    const added = readFiles(collector, '', isOut, tops);
    files.push(...added);
    text = added.flatMap(({ content }) => (isBinary(content) ? [] : content.toString())).join('\n');
  }
  return files;
}
