import { type Diagnostic, warning } from '../../common/diagnostic.ts';
import { decodeText, unifyLineEnds } from '../../common/text.ts';
import { formatList, plural } from '../../common/units.ts';
import type { Scenario } from '../../project/types.ts';
import { createLocator } from '../../rules/coverage.ts';
import { listInstructionFiles } from '../../rules/instruction-files.ts';
import type { Section } from '../../schema/experiment.ts';
import type { FileContent } from '../../schema/files.ts';
import { listParts } from '../../schema/stored-scenario.ts';
import { nameSection } from '../../wording/ablation.ts';

/** The keys of a check that hold words of the user's. */
const WORDED = [
  'name',
  'pattern',
  'matches',
  'inputMatches',
  'path',
  'paths',
  'added',
  'allow',
  'run',
  'criterion',
  'skill',
];

/** Words that say nothing of what a text is about. */
const COMMON = new Set(
  'the and for not you any all are with that this from when neve alwa must shou file agen'.split(' '),
);

/**
 * Marks the sections whose effect no check could show. A check with a `source` tests the words that it quotes. Of any
 * other, it is enough that it shares a word with the section.
 */
export function markUnchecked(
  sections: Section[],
  harness: readonly FileContent[],
  scenarios: Scenario[],
): { sections: Section[]; warnings: Diagnostic[] } {
  const checks = scenarios.flatMap((scenario) => scenario.checks);
  const sources = checks.flatMap(({ source }) => source ?? []);
  const quoted = sources.map(({ file }) => file);
  const locate = createLocator(listInstructionFiles(harness, quoted));
  const places = sources.flatMap((source) => locate(source) ?? []);
  const unquoted = checks.filter(({ source }) => !source).flatMap(listParts);
  // That a skill loads says nothing of what it adds, though it may of the text that points to it.
  const [all, ofWork] = [listWords(unquoted), listWords(unquoted.filter(({ type }) => type !== 'skill-used'))];
  const marked = sections.map((section): Section => {
    const file = harness.find(({ path }) => path === section.file) as FileContent;
    const lines = unifyLineEnds(decodeText(file.content)).split('\n');
    const ranges = section.lines ?? [[0, lines.length]];
    const isQuoted = places.some(
      ({ file: path, line, endLine }) =>
        [file.source ?? file.path, ...(section.copies ?? [])].includes(path) &&
        ranges.some(([from, to]) => line <= to && endLine > from),
    );
    const text = [section.heading, ...ranges.flatMap((range) => lines.slice(...range))].join('\n');
    const words = section.kind === 'skill' ? ofWork : all;
    return isQuoted || [...listStems(text)].some((stem) => words.has(stem)) ? section : { ...section, unchecked: true };
  });
  const names = marked.filter(({ unchecked }) => unchecked).map(nameSection);
  const message = `No check quotes or mentions ${names.length} of ${plural(marked.length, 'section')}, which could then show only by spoiling a task: ${formatList(names, 12)}`;
  const next = 'Write a rule for each, with a "source", or keep to the others with --file or --section.';
  return { sections: marked, warnings: names.length > 0 ? [warning('sections-unchecked', message, { next })] : [] };
}

function listWords(checks: object[]): Set<string> {
  const values = checks.flatMap(Object.entries).flatMap(([key, value]) => (WORDED.includes(key) ? String(value) : []));
  return listStems(values.join(' '));
}

function listStems(text: string): Set<string> {
  const words =
    text
      .replace(/\\[a-z]/g, ' ')
      .toLowerCase()
      .match(/[\p{L}\p{N}]{3,}/gu) ?? [];
  return new Set(words.map((word) => word.slice(0, 4)).filter((stem) => !COMMON.has(stem)));
}
