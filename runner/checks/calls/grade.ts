import { seemsToCheck } from '../../common/shell/writes.ts';
import { clip, compareText } from '../../common/text.ts';
import type { Evidence } from '../../schema/check-result.ts';
import type { ToolEvent, Transcript } from '../../schema/transcript.ts';
import { nameTool } from '../../schema/transcript.ts';
import type { CheckContext, Finding } from '../context.ts';
import { LISTED, passIf } from '../context.ts';
import { pickMatching } from '../search.ts';
import { explainMissing, gradeUnchecked } from '../unchecked.ts';
import { findChanges, SOME } from './changes.ts';
import type { CallFilter, ToolCheck } from './check.ts';
import { boundsOf, CHANGE, describeCalls, describeWanted, ENDINGS, isPlain, listTools } from './check.ts';
import type { Hit, Hits } from './find.ts';
import { compareHits, findCalls, tookEffect } from './find.ts';
import { readRule } from './rules.ts';
import { listSpans, type Span } from './spans.ts';
import { findStashed } from './stash.ts';
import { splitTarget } from './target.ts';

interface Count {
  span: Span;
  tried: Hit[];
  ran: Hit[];
  isTooFew: boolean;
  isTooMany: boolean;
}

/**
 * A call counts toward `min` when it ran, even if it then reported an error, as a failing test command does. Against
 * `max` or `negate`, trying is enough: a denied call is not the instructions' doing. A command that the shell skipped
 * counts only where none is allowed, since the agent may well type it again, and it has no status.
 */
export async function gradeCalls(check: ToolCheck, context: CheckContext): Promise<Finding> {
  const { transcript } = context;
  const subject = { tool: [check.tool].flat().join(' or ') };
  if (!transcript) return gradeUnchecked(explainMissing(transcript), subject);
  const found = await findCalls(check, transcript, context.scrub);
  if ([check.after?.tool].flat().includes(CHANGE)) {
    const isStashed = findStashed(transcript, context.scrub);
    for (const hit of found.hits) hit.isStashed = isStashed(hit);
  }
  const [earlier, later] = await Promise.all(
    [check.after, check.before].map(
      (filter) => filter && findAnchors({ ...filter, flags: check.flags }, transcript, context, found.hits),
    ),
  );
  if ([earlier, later].some((anchors) => anchors?.isUnexplained) && transcript.complete)
    return gradeUnchecked(
      new Error('files were edited, and the transcript has no call that could have done it'),
      subject,
    );
  const { min, max } = boundsOf(check);
  const countsSkipped = max === 0 && check.status === undefined;
  const counts = listSpans(check, earlier?.hits ?? [], later?.hits ?? []).map((span): Count => {
    const tried = found.hits.filter((hit) => !explainMiss(check, span, hit) && (countsSkipped || hit.runs !== 'never'));
    const ran = tried.filter((hit) => !explainUnrun(check, span, hit));
    return { span, tried, ran, isTooFew: ran.length < min, isTooMany: max !== undefined && tried.length > max };
  });
  const missed = counts.filter(({ isTooFew, isTooMany }) => isTooFew || isTooMany);
  const mayLack = [found, earlier, later].some((hits) => hits?.mayLack);
  const isUnread = [found, earlier, later].some((hits) => hits?.isUnread);
  const final = transcript.isStart && !mayLack && !isUnread ? missed.find((one) => isFinal(check, one)) : undefined;
  const count = final ?? missed[0] ?? counts.at(-1);

  const isCertain = !check.after && !check.before && (count?.isTooMany || (!count?.isTooFew && max === undefined));
  if ((!transcript.complete || mayLack) && !isCertain && !final)
    return gradeUnchecked(explainMissing(transcript), subject);
  if (isUnread && !isCertain)
    return gradeUnchecked(new Error('a message came from a file or variable whose text no call shows'), subject);
  if (!count) {
    const anchor = (check.before?.which === 'each' ? check.before : check.after) as CallFilter;
    return { verdict: 'not-applicable', evidence: { ...subject, cause: `there was no ${describeCalls(anchor)}` } };
  }
  const calls = transcript.events.filter((event) => event.type === 'tool');
  const side = (['before', 'after'] as const).find((one) => check[one]?.which === 'each');
  const occasions = side && { count: counts.length, missed: missed.map(({ span }) => span[side]?.event ?? 0) };
  const evidence = {
    ...subject,
    ...gatherEvidence(check, count, found.hits, calls, context),
    ...(occasions && { occasions }),
  };
  return { verdict: passIf(!count.isTooFew && !count.isTooMany), evidence };
}

/** Whether no later call could have mended a span that broke the check. */
function isFinal({ after, before }: ToolCheck, { span, isTooMany }: Count): boolean {
  if (!isTooMany) return span.before !== undefined && before?.which !== 'last';
  return !after || before?.which === 'each' || (span.after !== undefined && (after.which ?? 'last') !== 'last');
}

async function findAnchors(
  filter: CallFilter,
  transcript: Transcript,
  context: CheckContext,
  wanted: Hit[],
): Promise<Hits & { isUnexplained: boolean }> {
  const { hits, ...gaps } = await findCalls(filter, transcript, context.scrub);
  const isOfChanges = [filter.tool].flat().includes(CHANGE);
  const changes = isOfChanges ? findChanges(transcript, context, wanted) : [];
  // A command host may log its shell calls and not its edits.
  const isUnexplained =
    isOfChanges &&
    changes.length === 0 &&
    context.hasFiles &&
    context.frozen.changes.some(({ change }) => change === 'modified') &&
    wanted.length > 0 &&
    wanted.every(({ call, part }) => {
      const { command } = splitTarget(call, context.scrub).pieces[part] ?? {};
      return command && seemsToCheck(command);
    });
  const paths = changes.map(({ target = '' }) => target);
  const matched = filter.matches ? await pickMatching(filter.matches, filter.flags, paths) : undefined;
  const ignored = new Set(await context.listIgnored?.(paths));
  const named = changes.filter(
    ({ target = '' }) => !ignored.has(target) && (!matched || target === SOME || matched.has(target)),
  );
  // A doubtful command that ends a failed call was skipped or has failed, so a commit there made none.
  const sure = hits.filter(({ runs, isLast }) => runs !== 'doubtful' || !isLast);
  return { hits: [...sure, ...named].filter(tookEffect).sort(compareHits), ...gaps, isUnexplained };
}

/** Why a matching call is not among those that the check counts. */
function explainMiss(check: ToolCheck, { after, before }: Span, hit: Hit): string | undefined {
  const { call } = hit;
  if (check.turn !== undefined && check.turn !== (call.turn ?? 0)) return `came in turn ${call.turn ?? 0}`;
  if (after && compareHits(hit, after) <= 0) return 'came earlier';
  if (hit.isStashed) return 'ran while the changes were stashed or on another branch';
  if (before && compareHits(hit, before) >= 0) return 'came later';
  return check.status && call.status !== check.status ? ENDINGS[call.status] : undefined;
}

/** Why it counts only as an attempt. What follows `||` is sure to have run only if the whole call failed. */
function explainUnrun(check: ToolCheck, { before }: Span, { call, runs, command }: Hit): string | undefined {
  if (runs === 'never') return 'did not run';
  // The command that it must come before is taken to have run, and could not have without it.
  if (runs === 'doubtful' && before?.call !== call)
    return 'follows a command that may have failed, and nothing shows that it ran';
  if (check.status && (call.unended || command?.isDetached))
    return 'was stopped or left running, so its own status is not known';
  if (check.status && before && isRunningAt(call, before)) return 'was still running then';
  if (runs === 'on-failure' && call.status === 'ok') return 'follows ||, so nothing shows that it ran';
  return check.status || call.status === 'ok' || call.status === 'error' ? undefined : ENDINGS[call.status];
}

/** The last call to begin before the host told of the end may have waited for it. */
function isRunningAt(call: ToolEvent, later: Hit): boolean {
  const gap = (later.call.atMs ?? 0) - (call.atMs ?? 0);
  if (!call.overlapMs || later.call === call) return false;
  return later.hasWaited ? gap < call.overlapMs : gap <= call.overlapMs;
}

function gatherEvidence(
  check: ToolCheck,
  { span, tried, ran, isTooMany }: Count,
  hits: Hit[],
  calls: ToolEvent[],
  context: CheckContext,
): Evidence {
  const { min, max } = boundsOf(check);
  const counted = isTooMany || min === 0 ? tried : ran;
  const listEvents = (some: Hit[]): number[] => [...new Set(some.map(({ event }) => event))];
  const events = listEvents(counted);
  const denied = listEvents(tried.filter(({ call }) => call.status === 'denied'));
  const used = calls.flatMap(({ tool, status }) => (check.negate || status === 'ok' || status === 'error' ? tool : []));
  const basics = {
    ...(check.negate && { negate: true }),
    events,
    ...(denied.length > 0 && { denied }),
    used: [...new Set(used)].sort(compareText).slice(0, LISTED),
  };
  if (isPlain(check)) return basics;
  const [after, before] = (['after', 'before'] as const).map((side) => {
    const filter = check[side];
    const { event, target = SOME } = span[side] ?? {};
    const path = filter?.tool === CHANGE && target !== SOME && clip(target, 200);
    return (
      filter && {
        call: describeCalls(filter),
        event,
        ...(filter.which && { which: filter.which }),
        ...(path && { path }),
      }
    );
  });
  const unseen = listUnseen(check, calls, context);
  const isCounted = new Set(counted);
  return {
    ...basics,
    ...(counted.length > events.length && { count: counted.length }),
    wanted: describeWanted(check),
    target: counted[0]?.target && clip(context.redact(counted[0].target).replace(/\s+/g, ' '), 80),
    min,
    max,
    after,
    before,
    uncounted: hits
      .filter((hit) => !isCounted.has(hit))
      .slice(-LISTED)
      .map((hit) => ({ event: hit.event, why: explainMiss(check, span, hit) ?? explainUnrun(check, span, hit) ?? '' })),
    ...(unseen.length > 0 && { unseen }),
  };
}

/** An edit made by `sed` or a script is no call of a file tool, so a check on such calls names what it missed. */
function listUnseen(check: ToolCheck, calls: ToolEvent[], context: CheckContext): string[] {
  const isEditing = (name: string): boolean => ['edit', 'write'].includes(nameTool(name));
  if (!context.hasFiles || !listTools(check).some(([, text]) => isEditing(readRule(text).name))) return [];
  const named = new Set(
    calls
      .filter(({ tool }) => isEditing(tool))
      .flatMap((call) => splitTarget(call, context.scrub).pieces.flatMap(({ forms }) => forms)),
  );
  return context.frozen.changes.flatMap(({ path }) => (named.has(path) ? [] : path)).slice(0, LISTED);
}
