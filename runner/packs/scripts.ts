import { decodeText } from '../common/text.ts';
import { findCopies } from '../rules/copies.ts';
import { createSkillFinder } from '../rules/instruction-files.ts';
import type { FileContent } from '../schema/files.ts';

const SCRIPT = /\.(sh|bash|zsh|ps1|py|rb|pl|[cm]?[jt]s)$/;
const TESTS = /(^|\/)(evals|tests?|__tests__|node_modules)\//;

/** A host offers the agent what lies here. */
const OFFERED = ['bin', 'workflows'];

/**
 * The code of a plugin's skills, and of each folder at its root that `callers` name: its prompts, hooks and servers. A
 * script calls others, so its whole folder counts.
 */
export function listScripts(files: FileContent[], callers: string[]): string[] {
  const findSkill = createSkillFinder(files);
  const text = files.flatMap(({ path, content }) => (callers.includes(path) ? decodeText(content) : [])).join('\n');
  const isSkill = files.some(({ path }) => path === 'SKILL.md');
  const all = files.filter(({ path, executable }) => executable || SCRIPT.test(path) || path.startsWith('bin/'));
  const listCopies = findCopies(all);
  const code = all.filter(({ path }) => !TESTS.test(path) && listCopies(path)[0] === path);
  return [...Map.groupBy(code, ({ path }) => path.split('/', 1)[0] ?? '')].flatMap(([top, group]) => {
    const isNamed = text.includes(`}/${top}`) || group.some(({ path }) => text.includes(path));
    const isUsed = isSkill || OFFERED.includes(top) || isNamed;
    return group.flatMap(({ path }) => (isUsed || findSkill(path) ? path : []));
  });
}
