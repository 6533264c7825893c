import { clip, compareText } from '../../common/text.ts';
import type { ToolEvent } from '../../schema/transcript.ts';
import { nameTool } from '../../schema/transcript.ts';
import type { CheckContext, Finding } from '../context.ts';
import { LISTED, passIf } from '../context.ts';
import { explainMissing, gradeUnchecked } from '../unchecked.ts';
import type { ToolCheck } from './check.ts';
import { boundsOf, describeCalls, describeWanted, ENDINGS, isPlain, listTools } from './check.ts';
import type { Hit } from './find.ts';
import { findCalls, splitTarget } from './find.ts';
import { readRule } from './rules.ts';

/**
 * A call counts toward `min` when it ran, even if it then reported an error, as a failing test command does. Against
 * `max` or `negate`, trying is enough: a denied call is not the instructions' doing.
 */
export async function gradeCalls(check: ToolCheck, context: CheckContext): Promise<Finding> {
  const { transcript, scrub } = context;
  const subject = { tool: [check.tool].flat().join(' or ') };
  if (!transcript) return gradeUnchecked(explainMissing(transcript), subject);
  const found = await findCalls(check, transcript, scrub);
  const [earlier, later] = await Promise.all(
    [check.after, check.before].map(
      (filter) => filter && findCalls({ ...filter, flags: check.flags }, transcript, scrub),
    ),
  );
  const [after, before] = [earlier?.hits.findLast(tookEffect), later?.hits.find(tookEffect)];

  const whyNot = ({ event, call, parts }: Hit): string | undefined => {
    const late = parts.filter((part) => !after || (event - after.event || part - Math.max(...after.parts)) > 0);
    if (check.turn !== undefined && check.turn !== (call.turn ?? 0)) return `came in turn ${call.turn ?? 0}`;
    if (late.length === 0) return 'came earlier';
    if (before && !late.some((part) => (event - before.event || part - Math.min(...before.parts)) < 0))
      return 'came later';
    return check.status && call.status !== check.status ? ENDINGS[call.status] : undefined;
  };
  const tried = found.hits.filter((hit) => !whyNot(hit));
  const ran = tried.filter(({ call }) => check.status || call.status === 'ok' || call.status === 'error');
  const { min, max } = boundsOf(check);
  const isTooFew = ran.length < min;
  const isTooMany = max !== undefined && tried.length > max;

  const isWhole = transcript.complete && ![found, earlier, later].some((hits) => hits?.mayLack);
  const isCertain = !check.after && !check.before && (isTooMany || (!isTooFew && max === undefined));
  if (!isWhole && !isCertain) return gradeUnchecked(explainMissing(transcript), subject);

  const counted = isTooMany || min === 0 ? tried : ran;
  const denied = tried.flatMap(({ event, call }) => (call.status === 'denied' ? event : []));
  const calls = transcript.events.filter((event) => event.type === 'tool');
  const used = calls.flatMap(({ tool, status }) => (check.negate || status === 'ok' || status === 'error' ? tool : []));
  const uncounted = found.hits.filter((hit) => !counted.includes(hit)).slice(-LISTED);
  const unseen = listUnseen(check, calls, context);
  return {
    verdict: passIf(!isTooFew && !isTooMany),
    evidence: {
      ...subject,
      ...(check.negate && { negate: true }),
      events: counted.map(({ event }) => event),
      ...(denied.length > 0 && { denied }),
      used: [...new Set(used)].sort(compareText).slice(0, LISTED),
      ...(!isPlain(check) && {
        wanted: describeWanted(check),
        target: counted[0]?.target && clip(context.redact(counted[0].target).replace(/\s+/g, ' '), 80),
        min,
        max,
        after: check.after && { call: describeCalls(check.after), event: after?.event },
        before: check.before && { call: describeCalls(check.before), event: before?.event },
        uncounted: uncounted.map((hit) => ({ event: hit.event, why: whyNot(hit) ?? ENDINGS[hit.call.status] })),
        ...(unseen.length > 0 && { unseen }),
      }),
    },
  };
}

/** A command that fails has still run. An edit that fails has changed nothing. */
function tookEffect({ call }: Hit): boolean {
  return call.status === 'ok' || (call.status === 'error' && call.tool === 'shell');
}

/** An edit made by `sed` or a script is no call of a file tool, so a check on such calls names what it missed. */
function listUnseen(check: ToolCheck, calls: ToolEvent[], { frozen, scrub }: CheckContext): string[] {
  const isEditing = (name: string): boolean => ['edit', 'write'].includes(nameTool(name));
  if (!listTools(check).some(([, text]) => isEditing(readRule(text).name))) return [];
  const named = new Set(
    calls
      .filter(({ tool }) => isEditing(tool))
      .flatMap((call) => splitTarget(call, scrub).pieces.flatMap(({ forms }) => forms)),
  );
  return frozen.changes.flatMap(({ path }) => (named.has(path) ? [] : path)).slice(0, LISTED);
}
