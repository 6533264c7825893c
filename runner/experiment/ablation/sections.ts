import { error, InputError, throwIfErrors } from '../../common/diagnostic.ts';
import { LIMITS } from '../../common/limits.ts';
import { compareText } from '../../common/text.ts';
import { formatList, plural } from '../../common/units.ts';
import { findHarnessPath } from '../../harness/plugins/add.ts';
import { listSections, listStatementSections } from '../../harness/sections/list.ts';
import { describeUnknownFile, findPart } from '../../harness/sections/without.ts';
import { findCopies } from '../../rules/copies.ts';
import type { Section } from '../../schema/experiment.ts';
import type { FileContent } from '../../schema/files.ts';

/**
 * The sections that an ablation tests. `typed` are files, and as `file#Heading`, sections to split into statements.
 * Throws InputError if there are none or too many, or one of `typed` has none.
 */
export function chooseSections(files: readonly FileContent[], typed?: readonly string[]): Section[] {
  const find = (name: string): FileContent | undefined => files.find(({ path }) => path === name);
  const named = typed?.map((spec) => {
    const [name = '', heading] = find(spec) ? [spec] : spec.split(/#+(.*)/s);
    return { spec, name: findHarnessPath(files, name), heading };
  });
  const unknown = (named ?? []).filter(({ name }) => !find(name));
  throwIfErrors(
    unknown.map(({ name, heading }) =>
      describeUnknownFile(heading === undefined ? '--file' : '--section', name, files),
    ),
  );
  const only = named?.map(({ name }) => name);
  const statements = (named ?? []).flatMap(({ spec, name, heading }) => {
    if (heading === undefined) return [];
    const part = heading ? findPart(`--section ${spec}`, find(name) as FileContent, heading.trim()) : undefined;
    return listStatementSections(find(name) as FileContent, part ? [part.head[0], part.endOfAll] : [0, Infinity]);
  });
  const whole = listSections(
    files,
    named?.flatMap(({ name, heading }) => (heading === undefined ? name : [])),
  );
  const all = statements.length > 0 ? joinSections(whole, statements) : whole;
  const sections = joinCopies(all, files);
  if (sections.length > LIMITS.sections) {
    const message = `The harness has ${plural(sections.length, 'section')}, and an ablation takes at most ${LIMITS.sections}`;
    throw new InputError(
      error('too-many-sections', message, { next: 'Test some of its files at a time, with --file.' }),
    );
  }
  const empty = (only ?? []).filter((name) => !all.some(({ file }) => file === name));
  if (sections.length > 0 && empty.length === 0) return sections;
  const message = only
    ? `${formatList(empty)} has no instructions of its own to leave out`
    : 'The harness has no instructions, rules or skills to leave out';
  const next = only
    ? 'If it imports a file, name that one.'
    : 'trialbook eval --dry-run lists the files of the harness.';
  throw new InputError(error('no-sections', message, { next }));
}

/** Text that the harness has twice is one section, or leaving it out of one file would show nothing. */
function joinCopies(sections: Section[], files: readonly FileContent[]): Section[] {
  const listCopies = findCopies(files);
  const tested = new Set(sections.map(({ file }) => file));
  return sections.flatMap((section) => {
    const paths = listCopies(section.file);
    if (paths.find((path) => tested.has(path)) !== section.file) return [];
    return paths.length > 1 ? { ...section, copies: paths.filter((path) => path !== section.file) } : section;
  });
}

/** In the order of their lines. A statement that is named twice counts once, and takes the place of its section. */
function joinSections(whole: Section[], statements: Section[]): Section[] {
  const start = ({ lines }: Section): number => lines?.[0]?.[0] ?? 0;
  const holds = (section: Section, one: Section): boolean =>
    section.file === one.file && (section.lines ?? []).some(([from, to]) => from <= start(one) && start(one) < to);
  const others = whole.filter((section) => !statements.some((one) => holds(section, one)));
  const distinct = new Map(statements.map((one) => [`${one.file} ${start(one)}`, one]));
  return [...others, ...distinct.values()].sort((a, b) => compareText(a.file, b.file) || start(a) - start(b));
}
