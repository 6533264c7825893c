import { basename, dirname, join, relative } from 'node:path';
import type { Fields } from '../../common/json.ts';
import { inspect } from '../../disk/disk.ts';
import { splitFrontMatter } from '../../document/front-matter.ts';
import { readText } from './source.ts';

/** The skill that a suite is for. */
export interface Skill {
  name: string;
  folder?: string;
  /** Its SKILL.md, and the front matter of that. Both are empty if it was not found. */
  page: string;
  data: Fields;
}

/** The skill that the file lies in, or else the one that it names, or else the one that its folder is named after. */
export function findSkill(file: string, named: string | undefined, root: string): Skill | undefined {
  const above = [dirname(file), dirname(dirname(file)), dirname(dirname(dirname(file)))];
  const folder = above.find((path) => inspect(join(path, 'SKILL.md')));
  if (folder) {
    const skill = readSkill(basename(folder), folder);
    return folder === root ? { ...skill, name: String(skill.data.name ?? skill.name) } : skill;
  }
  const name =
    named ??
    above.map((path) => basename(path)).find((part) => !/^(evals?|tests?|triggers?|metadata|.+-workspace)$/.test(part));
  const home = [...above, root]
    .flatMap((path) => ['skills', '.claude/skills', '.agents/skills', ''].map((place) => join(path, place, name ?? '')))
    .find((path) => inspect(join(path, 'SKILL.md')));
  // A folder's name is only a guess, unless the suite lies apart from any project.
  return name &&
    (named || home || (basename(dirname(file)) === 'evals' && relative(root, dirname(dirname(file))) !== ''))
    ? readSkill(name, home)
    : undefined;
}

function readSkill(name: string, folder: string | undefined): Skill {
  const page = folder ? readText(join(folder, 'SKILL.md')) : '';
  return { name, folder, page, data: splitFrontMatter(page).fields ?? {} };
}

/** What an answer need only say, in a case that is written as JSON. */
const MENTION = /\b(mention|name|reference|recommend|suggest)s?\b[^".]*/gi;

/** Tells whether a case uses an MCP server, or a tool that the skill says is a server's. */
export function createServerTest(skill: Skill | undefined): (text: string) => boolean {
  const { page = '', data = {} } = skill ?? {};
  // A skill that needs a server says so in its front matter. Any other may speak of tools of all kinds.
  const isServed = /\bMCP\b/.test(JSON.stringify(data));
  const lines = page.match(isServed ? /^.*\b(MCP|tools?)\b.*$/gim : /^.*\bMCP\b.*$/gm) ?? [];
  const tools = lines.join('\n').match(/(?<=[`*])[a-z]+([-_][a-z]+)+(?=[`*])/g) ?? [];
  return (whole) => {
    const text = whole.replace(MENTION, '');
    return (
      /\bMCP (server|tool)s?\b|\b(use|call)s? the [\w-]+ MCP\b|\bmcp__/i.test(text) ||
      tools.some((tool) => tool !== skill?.name && text.includes(tool))
    );
  };
}
