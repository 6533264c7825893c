import { posix } from 'node:path';
import { clip, decodeText, estimateTokens, isBinary, unifyLineEnds } from '../../common/text.ts';
import { listSkills } from '../../hosts/agent-files.ts';
import { findHostFiles, HOST_NAMES } from '../../hosts/registry.ts';
import { createSkillFinder, isInstructions } from '../../rules/instruction-files.ts';
import { type Block, type Part, readOutline } from '../../rules/outline.ts';
import { isBare, splitStatements } from '../../rules/statements.ts';
import type { Lines, Section } from '../../schema/experiment.ts';
import type { FileContent } from '../../schema/files.ts';
import { findPlace } from '../paths.ts';

const LONGEST_LABEL = 60;

/**
 * The sections of a harness, in the order of its files. A skill is one, and so is a rule file; they come last. `only` names the files
 * to take, which are then split whatever they are.
 */
export function listSections(files: readonly FileContent[], only?: readonly string[]): Section[] {
  const findSkill = createSkillFinder(files);
  const rules = HOST_NAMES.flatMap((host) => findHostFiles(host).rules);
  const gather = (isFine: boolean): Section[] =>
    files.flatMap((file): Section[] => {
      const { path, content, private: isPrivate } = file;
      if (only ? !only.includes(path) || (isBinary(content) && !path.endsWith('.md')) : !isInstructions(file))
        return [];
      const text = unifyLineEnds(decodeText(content));
      const skill = findSkill(path);
      const whole = { file: path, tokens: estimateTokens(text) };
      if (only || (skill === undefined && !findPlace(path, rules))) {
        const parts = splitText(path, text, isFine);
        return isPrivate ? parts.map(nameByLines) : parts;
      }
      if (skill === undefined) return [{ ...whole, kind: 'file', heading: posix.parse(path).name }];
      if (path !== `${skill}/SKILL.md`) return [];
      return [
        { ...whole, kind: 'skill', heading: posix.basename(skill), names: listSkills({ files: [file] })[0]?.names },
      ];
    });
  // A lone section is the whole harness, as when a title stands over one list.
  const sections = gather(false);
  if (sections.length === 1 && gather(true).length > 1) return gather(true);
  return sections.sort((a, b) => Number(b.kind === 'text') - Number(a.kind === 'text'));
}

/** The statements within some lines, each as a section. The headings and the rest of the file stay. */
export function listStatementSections(file: FileContent, [from, to]: Lines): Section[] {
  const statements = splitStatements(unifyLineEnds(decodeText(file.content)));
  return statements
    .filter(({ line }) => line > from && line <= to)
    .map(({ line, endLine, text, lead }): Section => {
      const own = lead && lead.lines[0] === line - 1 ? text.slice(text.indexOf(lead.text) + lead.text.length) : text;
      const section: Section = {
        file: file.path,
        heading: clip(
          own
            .trim()
            .replace(/^([-*+]|\d+[.)]) /, '')
            .split('\n')[0] ?? '',
          LONGEST_LABEL,
        ),
        kind: 'text',
        tokens: estimateTokens(own),
        lines: [[Math.max(line - 1, lead?.lines[1] ?? 0), endLine]],
        under: lead ? [lead.lines] : [],
      };
      return file.private ? nameByLines(section) : section;
    });
}

/** The headings and first words of a private file would be stored with the run. */
function nameByLines(section: Section): Section {
  return { ...section, heading: `from line ${(section.lines?.[0]?.[0] ?? 0) + 1}` };
}

/** At its headings or, if it has none or `isFine`, at its top-level list items and paragraphs. */
function splitText(file: string, text: string, isFine: boolean): Section[] {
  const source = text.split('\n');
  const parts = readOutline(text);
  const create = (heading: string, lines: Lines[], above: Part[]): Section => ({
    file,
    heading,
    kind: 'text',
    tokens: estimateTokens(
      lines
        .flatMap((range) => source.slice(...range))
        .join('\n')
        .trim(),
    ),
    lines,
    under: above.flatMap(({ head, blocks, end }) =>
      head[1] > head[0] ? [[head[0], blocks[0]?.lines[0] ?? end] as Lines] : [],
    ),
  });
  const label = ({ text }: Block): string => clip(text.split('\n')[0] ?? '', LONGEST_LABEL);
  if (isFine || parts.length === 1) {
    return parts.flatMap((part) =>
      part.blocks.flatMap((block, at) =>
        block.kind === 'text'
          ? create(label(block), [[block.lines[0], part.blocks[at + 1]?.lines[0] ?? part.end]], [...part.parents, part])
          : [],
      ),
    );
  }
  return parts.flatMap((part) => {
    const first = part.blocks.find(({ kind }) => kind === 'text');
    if (!first && !isBare(part)) return [];
    return create(part.heading || (first ? label(first) : ''), listOwnLines(part), part.parents);
  });
}

/** An import stays in every trial, or all the sections of the imported file would hang on it. */
function listOwnLines({ head, end, blocks }: Part): Lines[] {
  const edges = [head[0], ...blocks.flatMap(({ kind, lines }) => (kind === 'import' ? lines : [])), end];
  return edges.flatMap((from, at): Lines[] =>
    at % 2 === 0 && from < (edges[at + 1] ?? 0) ? [[from, edges[at + 1] ?? 0]] : [],
  );
}
