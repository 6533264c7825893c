import type { CheckOf } from '../schema/check.ts';
import { compareText } from '../schema/text.ts';
import type { TranscriptEvent } from '../schema/transcript.ts';
import { type CheckContext, type Finding, LISTED, passIf } from './context.ts';

type Call = Extract<TranscriptEvent, { type: 'tool' }>;

/** A shell command that prints its files, up to the next command or a redirection. */
const PRINTS = /(?:^|[\n;&|(])[ \t]*(?:cat|head|tail|less|nl|sed -n) [^\n;&|>]*/g;

/**
 * A tool counts as used when it ran, even if it then reported an error, as a failing test command does. A skill counts
 * only when it loaded. For a negated check, trying is enough: a denied call is not the instructions' doing.
 */
export function checkToolUsed(check: CheckOf<'tool-used' | 'skill-used'>, { transcript }: CheckContext): Finding {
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
