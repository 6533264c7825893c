import { posix } from 'node:path';
import type { Diagnostic } from '../../common/diagnostic.ts';
import { error, InputError, suggest } from '../../common/diagnostic.ts';
import { isWithin, normalizePath } from '../../common/safe-path.ts';
import { decodeText, unifyLineEnds } from '../../common/text.ts';
import { formatList } from '../../common/units.ts';
import { findCopies } from '../../rules/copies.ts';
import { createSkillFinder } from '../../rules/instruction-files.ts';
import { type Part, readOutline } from '../../rules/outline.ts';
import type { Lines } from '../../schema/experiment.ts';
import type { FileContent } from '../../schema/files.ts';
import { findHarnessPath } from '../plugins/add.ts';
import { cutLines } from './cut.ts';

/**
 * The files without each of `specs`: a file, a folder, or `file#Heading` with its subsections. A skill's `SKILL.md`
 * stands for its folder, and a skill or a section for its copies. Throws InputError if one names nothing, since the arm would then test nothing.
 */
export function removeParts(files: readonly FileContent[], specs: readonly string[]): FileContent[] {
  const listCopies = findCopies(files);
  const findSkill = createSkillFinder(files);
  // To leave out one of two files may be the very question, but a link cannot outlast its target.
  const listGone = (path: string): string[] =>
    findSkill(path) ? listCopies(path) : [path, ...files.flatMap((file) => (file.linksTo === path ? file.path : []))];
  const removed = new Set<string>();
  const cuts: { path: string; lines: Lines }[] = [];
  for (const spec of specs) {
    const holds = (name: string): boolean => files.some(({ path }) => path === name);
    const split = holds(spec) || !spec.includes('#') ? spec.length : spec.indexOf('#');
    const name = findHarnessPath(files, normalizePath(spec.slice(0, split).trim().replaceAll('\\', '/')));
    const place = name.endsWith('/SKILL.md') && split === spec.length ? posix.dirname(name) : name;
    const found = files.filter(({ path }) => (split === spec.length ? isWithin(place, path) : path === name));
    if (!found[0] || name === '') throw new InputError(describeUnknownFile(`without=${spec}`, name, files));
    if (split === spec.length) for (const { path } of found) for (const one of listGone(path)) removed.add(one);
    else {
      const { head, endOfAll } = findPart(`without=${spec}`, found[0], spec.slice(split).replace(/^#+/, '').trim());
      for (const path of listCopies(name)) cuts.push({ path, lines: [head[0], endOfAll] });
    }
  }
  return files.flatMap((file) =>
    removed.has(file.path)
      ? []
      : cutLines(
          file,
          cuts.flatMap(({ path, lines }) => (path === file.path ? [lines] : [])),
        ),
  );
}

export function describeUnknownFile(flag: string, name: string, files: readonly FileContent[]): Diagnostic {
  const next =
    suggest(
      name,
      files.map(({ path }) => path),
    ) ?? 'The harness has no files.';
  return error('unknown-section', `${flag}: the harness has no file "${name}"`, { next });
}

/** A heading may be typed in any case or as its anchor, and with those above it: "Backend > Testing". */
export function findPart(flag: string, { path, content }: FileContent, wanted: string): Part {
  const parts = readOutline(unifyLineEnds(decodeText(content))).filter(({ level }) => level > 0);
  const listTrail = (part: Part): string[] => [...part.parents, part].map(({ heading }) => heading);
  const listNames = (part: Part): string[] => listTrail(part).map((_, at, trail) => trail.slice(at).join(' > '));
  const loosen = (text: string): string =>
    text
      .normalize()
      .toLowerCase()
      .replace(/[^\p{L}\p{N}>]/gu, '');
  const exact = parts.filter((part) => listNames(part).includes(wanted));
  const found =
    exact.length > 0
      ? exact
      : parts.filter((part) => loosen(wanted) && listNames(part).map(loosen).includes(loosen(wanted)));
  if (found[0] && found.length === 1) return found[0];
  if (found.length === 0) {
    const next =
      suggest(
        wanted,
        parts.map(({ heading }) => heading),
      ) ?? 'It has no headings: name the whole file, or use trialbook ablate.';
    throw new InputError(error('unknown-section', `${flag}: ${path} has no heading "${wanted}"`, { next }));
  }
  const names = new Set(found.map((part) => listTrail(part).slice(-2).join(' > ')));
  const message = `${flag}: ${path} has that heading at lines ${formatList(found.map(({ head }) => String(head[0] + 1)))}`;
  const next =
    names.size === found.length
      ? `Add the heading above it, as in "${path}#${[...names].at(-1)}".`
      : 'Give the headings different names.';
  throw new InputError(error('ambiguous-section', message, { next }));
}
