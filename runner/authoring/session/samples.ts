import { findChanges } from '../../checks/calls/changes.ts';
import { CHANGE } from '../../checks/calls/check.ts';
import { compareHits, findCalls, type Hit } from '../../checks/calls/find.ts';
import { readRule } from '../../checks/calls/rules.ts';
import { splitTarget } from '../../checks/calls/target.ts';
import type { Check } from '../../checks/registry.ts';
import { findPathFault } from '../../common/safe-path.ts';
import { listShellCommands } from '../../common/shell/commands.ts';
import { formatCommand } from '../../common/units.ts';
import { grade } from '../../grading/grade.ts';
import type { ExampleStep } from '../../schema/rule.ts';
import { decideVerdict } from '../../schema/score.ts';
import { listParts } from '../../schema/stored-scenario.ts';
import { findSkills, splitMcpName, type Transcript } from '../../schema/transcript.ts';
import { Bundle } from '../../store/bundle.ts';
import type { Redactor } from '../../store/redact.ts';
import { recordSteps } from '../../verify/example-work.ts';

/** What an agent does in the last turn, and then says. */
export interface Sketch {
  steps: ExampleStep[];
  answer: string;
}

const MOST_STEPS = 40;

/**
 * The fewest steps of a session that break a rule as it did, and the same put right. `rule` must fail the first, and all of
 * `checks` must pass the second. What cannot be found is absent.
 */
export async function sketchSamples(
  rule: Check[],
  checks: Check[],
  { broken, whole, answer }: { broken: Transcript; whole: Transcript; answer: string },
  redactor: Redactor,
): Promise<{ fail?: Sketch; pass?: Sketch }> {
  const gives = async (wanted: string, some: Check[], { steps, answer: text }: Sketch): Promise<boolean> => {
    const work = { prompts: [], answer: { text, cut: false }, transcript: recordSteps([...steps, { answer: text }]) };
    const results = (await grade(some, work, { bundle: new Bundle('', redactor) })).checks;
    return decideVerdict(results.filter(({ verdict }) => verdict !== 'error')).verdict === wanted;
  };
  const shown = (await listSteps(rule, broken, redactor)).slice(-MOST_STEPS);
  // Every trial is asked to do something, so a sample must too.
  const steps = shown.some(({ skill, tool }) => !skill && !tool) ? shown : [{ shell: 'ls' }, ...shown];
  let fail: Sketch | undefined;
  for (let length = steps.length; length > 0 && !fail; length--) {
    const start = { steps: steps.slice(0, length), answer };
    if (await gives('fail', rule, start)) fail = start;
  }
  if (!fail) return {};
  const isChange = ({ write }: ExampleStep): boolean => write !== undefined;
  for (const step of fail.steps) {
    const fewer: Sketch = { ...fail, steps: fail.steps.filter((other) => other !== step) };
    const keepsWork = fewer.steps.length > 0 && (!isChange(step) || fewer.steps.some(isChange));
    if (keepsWork && (await gives('fail', rule, fewer))) fail = fewer;
  }
  if (await gives('fail', rule, { ...fail, answer: 'Done.' })) fail.answer = 'Done.';

  const examples = rule.flatMap((check) => check.examples ?? []).filter(({ verdict }) => verdict === 'pass');
  const written = examples.map((example) => ({
    steps: (example.steps ?? []).flatMap(disarm),
    answer: example.answer ?? 'Done.',
  }));
  const all = [...rule, ...checks];
  const known = [
    ...(await listSteps(all, whole, redactor)),
    ...all.flatMap((check) => check.examples ?? []).flatMap((example) => (example.steps ?? []).flatMap(disarm)),
    ...all.flatMap(listParts).flatMap(guessStep).flatMap(disarm),
  ];
  const pool = [...new Map(known.map((step) => [JSON.stringify(step), step])).values()]
    .filter((step) => !isChange(step))
    .sort((a, b) => JSON.stringify(a).length - JSON.stringify(b).length)
    .slice(0, MOST_STEPS);
  const repair = ({ steps: own, answer: said }: Sketch): Sketch[] => [
    ...pool.flatMap((step) =>
      [own.length, ...own.keys()].map((at) => ({ steps: own.toSpliced(at, 0, step), answer: said })),
    ),
    ...own.map((_, at) => ({ steps: own.with(at, { shell: 'ls' }), answer: said })),
  ];
  // One step may be missing for each rule.
  let best = [...written.map((one) => ({ ...(fail as Sketch), answer: one.answer })), ...repair(fail), ...written];
  for (const at of all.keys()) {
    const met = all.slice(0, at + 1);
    let found: Sketch | undefined;
    for (const one of best) found ??= (await gives('pass', met, one)) ? one : undefined;
    if (!found) return { fail };
    best = [found, ...repair(found)];
  }
  return { fail, pass: best[0] };
}

/** What a check seems to ask for, read off its pattern. Grading then shows whether the guess was right. */
function guessStep(check: Check): ExampleStep[] {
  if (check.type === 'skill-used') return [{ skill: check.skill }];
  if (check.type !== 'tool-used') return [];
  const { about } = readRule([check.tool].flat()[0] ?? '');
  let text = (check.matches ?? about?.replace(/[: ]\*$/, '') ?? '').replace(/\\s[+*]?|\.[*+]\??/g, ' ');
  // Innermost groups first: an optional one goes, and any other gives its first choice.
  for (let before = ''; before !== text; ) {
    before = text;
    text = text.replace(/\((\?[:=!])?([^()|]*)[^()]*\)([?*]?)/g, (_, kind, first, mark) =>
      mark || /[=!]/.test(kind) ? '' : first,
    );
  }
  const words = (text.split('|')[0] ?? '').replace(/\\b|[$^]/g, '').replace(/\\(.)/g, '$1');
  return [{ shell: words }, { read: words }];
}

/** The steps of a session that these checks are about, in order. */
async function listSteps(checks: Check[], transcript: Transcript, redactor: Redactor): Promise<ExampleStep[]> {
  const scrub = redactor.text;
  const parts = checks.flatMap(listParts);
  const filters = parts.flatMap((check) =>
    check.type === 'tool-used'
      ? [check, check.after, check.before].flatMap((one) => (one ? { ...one, flags: check.flags } : []))
      : [],
  );
  const hits: Hit[] = [];
  for (const filter of filters) hits.push(...(await findCalls(filter, transcript, scrub)).hits);
  const none = { hasFiles: false, frozen: { changes: [] }, baseline: { tree: new Map() }, scrub };
  const changes = filters.some(({ tool }) => [tool].flat().includes(CHANGE)) ? findChanges(transcript, none) : [];
  const skills = parts.some(({ type }) => type === 'skill-used')
    ? transcript.events.flatMap((call, event) =>
        call.type === 'tool' && findSkills(call).names.length > 0 ? { event, call, part: 0 } : [],
      )
    : [];
  return [...hits, ...changes, ...skills].sort(compareHits).flatMap((hit): ExampleStep[] => {
    const { call, part } = hit;
    const { forms = [], command } = splitTarget(call, scrub).pieces[part] ?? {};
    const [skill] = findSkills(call).names;
    const change = changes.find((one) => one === hit);
    if (change) return disarm({ write: change.target });
    if (skill) return [{ skill }];
    if (command) return disarm(formatCommand(command.argv));
    if (splitMcpName(call.tool))
      return [{ tool: call.tool, input: JSON.parse(scrub(JSON.stringify(call.input ?? {}))) }];
    return disarm(
      call.tool === 'read' ? { read: forms[0] } : ['write', 'edit'].includes(call.tool) ? { write: forms[0] } : {},
    );
  });
}

/**
 * A step that is safe to play. A command may push or delete, so a function of its program's name takes its place, and its
 * words are quoted: checks see it, and nothing runs.
 */
function disarm(given: string | ExampleStep): ExampleStep[] {
  const {
    shell,
    skill,
    read,
    write = (given as ExampleStep).edit,
  } = typeof given === 'string' ? { shell: given } : (given as ExampleStep);
  const path = read ?? write;
  if (path) return findPathFault(path) || /[*$]/.test(path) ? [] : [read ? { read } : { write }];
  if (skill) return [{ skill }];
  return listShellCommands(shell ?? '').flatMap(({ argv: words, inner }) =>
    inner === 0 && /^[\w./][\w./+-]*$/.test(words[0] ?? '')
      ? { shell: `${words[0]}() { :; }; ${formatCommand(words.map((word) => word.slice(0, 200)))}` }
      : [],
  );
}
