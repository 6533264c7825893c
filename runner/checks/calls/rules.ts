import { matchesGlob, matchesText } from '../../common/glob.ts';
import type { Typo } from '../../common/pattern.ts';
import { escapePattern } from '../../common/pattern.ts';
import { clip } from '../../common/text.ts';
import type { ToolEvent } from '../../schema/transcript.ts';
import { nameTool } from '../../schema/transcript.ts';

/** What an entry of `tool` asks for: a name, or a permission rule such as `Bash(git push:*)`. */
export interface ToolRule {
  /** As it was written, without the parentheses. */
  name: string;
  /** The text in the parentheses. */
  about?: string;
}

const RULE = /^([\p{L}\p{N}_.:/-]+|mcp__[\w.-]+__\*)(?:\((.+)\))?$/su;
const FILE_TOOLS = ['read', 'edit', 'write'];
const RULED_TOOLS = [...FILE_TOOLS, 'shell', 'webfetch', 'skill', 'subagent'];

export function readRule(text: string): ToolRule {
  const [, name = text, about] = RULE.exec(text) ?? [];
  return { name, about };
}

export function findRuleTypo(text: string): Typo | undefined {
  if (!RULE.test(text)) {
    const isCommand = /^[\w./-]+( [^|,]+)$/.test(text);
    return {
      message: `No host has a tool named ${JSON.stringify(clip(text, 60))}`,
      next: isCommand
        ? suggestMatches(text)
        : 'Name one tool, or several in a list. Put a command or a pattern in "matches".',
    };
  }
  const { name, about } = readRule(text);
  if (about === undefined || RULED_TOOLS.includes(nameTool(name))) return undefined;
  return {
    message: `There is no permission rule of the form ${name}(…)`,
    next: `Write "tool": "${name}", with "matches" or "inputMatches".`,
  };
}

export function suggestMatches(command: string): string {
  return `Write "tool": "shell", "matches": ${JSON.stringify(`^${escapePattern(clip(command, 60))}\\b`)}.`;
}

/** Whether the rule is about this call's tool. */
export function namesTool({ name, about }: ToolRule, call: ToolEvent): boolean {
  const given = name.toLowerCase();
  if ([call.tool, call.name.toLowerCase()].includes(given)) return true;
  if (given.startsWith('mcp__')) {
    // One host writes mcp__server__tool, and another server_tool.
    const [, server, tool = '*'] = given.split('__');
    const starts = [`mcp__${server}__`, `${server}_`];
    return starts.some((start) => (tool === '*' ? call.tool.startsWith(start) : call.tool === start + tool));
  }
  if (call.tool.replace(/^mcp__(.+?)__/, '$1_') === given) return true;
  // As a rule, Edit covers every tool that changes a file. MultiEdit and its like name one tool only.
  if (about !== undefined && given === 'edit') return call.tool === 'write';
  return ['bash', 'task', 'agent'].includes(given) && nameTool(given) === call.tool;
}

/** Whether one form of a call's target is what the rule has in its parentheses. */
export function allowsTarget({ name, about }: ToolRule, target: string): boolean {
  if (about === undefined || about === '*') return true;
  const tool = nameTool(name);
  if (FILE_TOOLS.includes(tool)) {
    // Such rules are written as in a .gitignore.
    const glob = about.replace(/\/$/, '').includes('/') ? about.replace(/^\.?\//, '') : `**/${about}`;
    return [glob, `${glob.replace(/\/$/, '')}/**`].some((choice) => matchesGlob(choice, target));
  }
  if (tool === 'webfetch' && about.startsWith('domain:'))
    return matchesText(about.slice('domain:'.length), URL.parse(target)?.hostname ?? '');
  const stem = about.replace(/[: ]\*$/, '');
  return matchesText(stem, target) || (stem !== about && matchesText(`${stem} *`, target));
}
