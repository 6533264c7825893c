import { z } from 'zod';
import { suggestNear } from '../../common/near.ts';
import type { Slip } from '../../common/pattern.ts';
import { clip, compareText } from '../../common/text.ts';
import { plural } from '../../common/units.ts';
import type { Evidence } from '../../schema/check-result.ts';
import type { TranscriptEvent } from '../../schema/transcript.ts';
import { type CheckContext, type Finding, LISTED, passIf } from '../context.ts';
import type { Trap } from '../definition.ts';
import { defineCheck } from '../definition.ts';
import { name, negate } from '../keys.ts';

type Call = Extract<TranscriptEvent, { type: 'tool' }>;

/** A shell command that prints its files, up to the next command or a redirection. */
const PRINTS = /(?:^|[\n;&|(])[ \t]*(?:cat|head|tail|less|nl|sed -n) [^\n;&|>]*/g;

/** Our names and the hosts' own. Others exist, so only a near miss or what looks like a program is taken for a mistake. */
const TOOLS = [
  ...['read', 'write', 'edit', 'shell', 'glob', 'grep', 'skill', 'subagent', 'webfetch', 'websearch'],
  ...['bash', 'task', 'agent', 'patch', 'multiedit', 'list', 'ls', 'lsp', 'todoread', 'todowrite'],
  ...['notebookedit', 'powershell', 'question', 'codesearch', 'batch'],
];

const toolSchema = z.strictObject({
  type: z.literal('tool-used'),
  name,
  tool: z.string().min(1).describe("A host-neutral name such as shell, read, write or edit, or the host's own"),
  negate,
});

const skillSchema = z.strictObject({ type: z.literal('skill-used'), name, skill: z.string().min(1), negate });

export const toolUsed = defineCheck({
  schema: toolSchema,
  reads: 'transcript',
  grade,
  describe: (check) => `the ${check.tool} tool is ${check.negate ? 'never ' : ''}used`,
  explain: describeUse,
  advice: 'Read the transcript to see which tools the agent chose, and why.',
  findSlips: ({ tool }) => [[['tool'], findToolSlip(tool)]],
  findTraps({ tool, negate }, { files }) {
    const own = files.flatMap((path) => /\/tools?\/([^/]+)\.[jt]s$/.exec(path)?.[1] ?? []);
    const hint = /^[a-z]+$/.test(tool) ? 'A program runs through the tool "shell".' : undefined;
    return findUnknownName('tool', tool.toLowerCase(), [...TOOLS, ...own], negate, hint);
  },
});

export const skillUsed = defineCheck({
  schema: skillSchema,
  reads: 'transcript',
  grade,
  describe: (check) => `the ${check.skill} skill is ${check.negate ? 'never ' : ''}used`,
  explain: describeUse,
  advice: "Read the transcript, and check that the skill's description says when to use it.",
  findTraps({ skill, negate }, { files }) {
    const known = files.flatMap((path) => /([^/]+)\/SKILL\.md$/.exec(path)?.[1] ?? []);
    return findUnknownName('skill', skill, known, negate);
  },
});

/**
 * A tool counts as used when it ran, even if it then reported an error, as a failing test command does. A skill counts
 * only when it loaded. For a negated check, trying is enough: a denied call is not the instructions' doing.
 */
function grade(check: z.output<typeof toolSchema | typeof skillSchema>, { transcript }: CheckContext): Finding {
  const isTool = check.type === 'tool-used';
  const subject = isTool ? { tool: check.tool } : { skill: check.skill };
  const refuse = (cause: string): Finding => ({ verdict: 'error', evidence: { ...subject, cause } });
  if (!transcript) return refuse('this host gives no transcript');

  const events: number[] = [];
  const denied: number[] = [];
  const used = new Set<string>();
  for (const [position, event] of transcript.events.entries()) {
    if (event.type !== 'tool') continue;
    const names = isTool ? [event.tool] : listSkills(event);
    const wanted = isTool
      ? [event.tool, event.name.toLowerCase()].includes(check.tool.toLowerCase())
      : names.includes(check.skill);
    if (wanted && event.status === 'denied') denied.push(position);
    const took = event.status === 'ok' || (isTool && event.status === 'error');
    if (!took && !check.negate) continue;
    for (const name of names) used.add(name);
    if (wanted) events.push(position);
  }
  if (events.length === 0 && !transcript.complete) return refuse('part of the transcript is missing');
  return {
    verdict: passIf(events.length > 0 !== check.negate),
    evidence: {
      ...subject,
      ...(check.negate && { negate: true }),
      events,
      ...(denied.length > 0 && { denied }),
      used: [...used].sort(compareText).slice(0, LISTED),
    },
  };
}

/** The skills that a call loads. Reading a SKILL.md puts the same text before the model as the skill tool does. */
function listSkills({ tool, target = '', output = '' }: Call): string[] {
  if (tool === 'skill') return [target || 'unnamed'];
  const paths = tool === 'read' ? target : tool === 'shell' ? target.match(PRINTS)?.join(' ') : undefined;
  const folders = [...(paths ?? '').matchAll(/([^/\s"']+)\/SKILL\.md(?![\w.])/g)].flatMap(([, name]) => name ?? []);
  // A host may know a skill by the name in its front matter. A read tool puts a number before each line.
  const declared = folders.length > 0 ? /^[ \d]*[\t:→]? ?name: *["']?([\w-]+)/m.exec(output)?.[1] : undefined;
  return declared ? [...folders, declared] : folders;
}

function describeUse({ tool, skill, events = [], denied = [], negate }: Evidence): string {
  const subject = tool ? `the ${tool} tool` : `the ${skill} skill`;
  if (denied.length > 0 && events.every((event) => denied.includes(event)))
    return `${subject} was tried, and denied${negate ? ', and must not be tried' : ''}`;
  if (events.length === 0) return `${subject} was never used`;
  return `${subject} was used ${events.length === 1 ? 'once' : plural(events.length, 'time')}${negate ? ', and must not be' : ''}`;
}

function findToolSlip(tool: string): Slip | undefined {
  if (/^[\p{L}\p{N}_.:/-]+$/u.test(tool)) return undefined;
  return {
    message: `No host has a tool named ${JSON.stringify(clip(tool, 60))}, and a rule, a command or a pattern is not a name`,
    next: 'Name one tool, such as "shell" for any command. To tell whether one command ran, check what it leaves behind with a "command" check.',
  };
}

function findUnknownName(key: string, name: string, known: string[], negate: boolean, hint?: string): Trap[] {
  const next = known.includes(name) ? undefined : (suggestNear(name, known) ?? hint);
  const message = `No ${key} is known as "${name}". If it is misspelt, this check always ${negate ? 'passes' : 'fails'}.`;
  return next ? [{ code: `unknown-${key}`, message, next, keys: [key] }] : [];
}
