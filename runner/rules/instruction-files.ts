import { posix } from 'node:path';
import { isWithin } from '../common/safe-path.ts';
import { decodeText, isBinary, unifyLineEnds } from '../common/text.ts';
import { listPrefixes } from '../disk/disk.ts';
import { findHostFiles, HOST_NAMES } from '../hosts/registry.ts';
import type { FileContent } from '../schema/files.ts';
import { findCopies } from './copies.ts';
import type { InstructionFile } from './coverage.ts';

/** The names of files that hold instructions: Markdown, plain text, and rules with no extension. */
const PROSE = /(\.(md|mdc|mdx|markdown|txt)|(^|\/)\.?[^./]+)$/i;

/** Whether a file of a harness is text for the model. A plugin's other text, such as its README, is not. */
export function isInstructions({ path, content, executable }: FileContent): boolean {
  const plugins = HOST_NAMES.flatMap((host) => findHostFiles(host).plugins ?? []);
  const isOther = plugins.some((folder) => isWithin(folder, path)) && !/\/(agents|commands)\/|\/SKILL\.md$/.test(path);
  // A stray NUL does not keep Markdown from being instructions.
  return !executable && !isOther && PROSE.test(path) && (path.endsWith('.md') || !isBinary(content));
}

/** Gives the folder of the skill that a path of these files belongs to. */
export function createSkillFinder(files: readonly { path: string }[]): (path: string) => string | undefined {
  const skills = new Set(files.flatMap(({ path }) => (path.endsWith('/SKILL.md') ? posix.dirname(path) : [])));
  return (path) => listPrefixes(path).find((folder) => skills.has(folder));
}

/** The shallowest first, and copies once. A skill's other files count only if they are among `quoted`, the files that rules name. */
export function listInstructionFiles(files: readonly FileContent[], quoted: readonly string[]): InstructionFile[] {
  const findSkill = createSkillFinder(files);
  const listCopies = findCopies(files);
  const isFirst = ({ path }: FileContent): boolean =>
    (listCopies(path).find((one) => quoted.includes(one)) ?? listCopies(path)[0]) === path;
  const isOwn = (file: FileContent): boolean =>
    isInstructions(file) && (findSkill(file.path) === undefined || file.path.endsWith('/SKILL.md'));
  return files
    .filter((file) => isFirst(file) && (isOwn(file) || quoted.includes(file.source ?? file.path)))
    .map(({ path, source = path, content }) => ({ path: source, text: unifyLineEnds(decodeText(content)) }))
    .sort((a, b) => a.path.split('/').length - b.path.split('/').length);
}
