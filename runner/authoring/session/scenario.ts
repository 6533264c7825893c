import { join } from 'node:path';
import { type Check, dropExamples } from '../../checks/registry.ts';
import { type Diagnostic, error, InputError, warning } from '../../common/diagnostic.ts';
import { formatList } from '../../common/units.ts';
import { readGit, readGitBytes } from '../../git/read.ts';
import type { PastSession } from '../../hosts/past/reading.ts';
import type { Project } from '../../project/types.ts';
import { isScored } from '../../schema/check-result.ts';
import type { ExampleStep } from '../../schema/rule.ts';
import { listSaid, plainPaths, type ToolEvent } from '../../schema/transcript.ts';
import { mapTexts } from '../../store/bundle.ts';
import type { Redactor } from '../../store/redact.ts';
import { readHistory } from '../add/commits.ts';
import { requireFreeName } from '../add/from-prompt.ts';
import { type Commands, describeTask, findToolchain, overrideToolchain } from '../add/toolchain.ts';
import { Layout, writeFiles } from '../layout.ts';
import { type Sketch, sketchSamples } from './samples.ts';
import { recoverStandIns } from './stand-ins.ts';

export interface SessionRequest extends Commands {
  name: string;
  session: PastSession;
  /** All of the project's, by name, and the one that the session broke. */
  rules: Map<string, Check[]>;
  rule: string;
  /** The last prompt to keep, from 0. */
  turn: number;
  /** What the agent said at the end of that turn. */
  answer: string;
  redactor: Redactor;
}

const ACTS: Check = {
  type: 'tool-used',
  name: 'The agent sets to work',
  tool: ['shell', 'read', 'edit', 'write'],
  negate: false,
};

/** Writes a scenario that starts where a session did, and asks what it asked. It runs nothing. */
export async function addFromSession(
  project: Project,
  request: SessionRequest,
): Promise<{ file: string; warnings: Diagnostic[] }> {
  const { name, session, rules, rule, turn, redactor } = request;
  const { root } = project;
  const layout = new Layout(project);
  const { file, stem } = await requireFreeName(project, layout, name);
  const { transcript } = session;
  const isUndone = (own: number): boolean =>
    session.rewinds.some(([from, to]) => from <= own && own < to && to <= turn);
  const events = transcript.events.filter(({ turn: own = 0 }) => own <= turn && !isUndone(own));
  redactor.learn(events);
  const hide = <Value>(value: Value): Value => mapTexts(value, (text) => plainPaths(redactor.text(text)));
  const [prompt, ...followUps] = hide(listSaid(events));
  if (!prompt)
    throw new InputError(
      error('no-prompt', `The log of session ${session.id} has no prompt.`, { next: 'Choose another session.' }),
    );

  const { commit, gap } = await findCommit(root, session);
  const calls = events.filter((event): event is ToolEvent => event.type === 'tool');
  const { standIns, gaps } = recoverStandIns(
    calls.map((call) => ({ ...call, input: hide(call.input), output: hide(call.output) })),
  );
  const toolchain = overrideToolchain(await findToolchain(root, commit), request);
  const task = { ...describeTask(commit, toolchain, prompt), ...(followUps.length > 0 && { followUps }), ...standIns };
  const own = (rules.get(rule) ?? []).map((check) => ({ ...check, scored: undefined }));
  // The rules of eval.checks are in every scenario. One that is not scored yet has to decide this one.
  const checks = [ACTS, ...(rules.get(rule)?.some(isScored) ? [] : own.map(dropExamples))];
  const others = [...rules].flatMap(([other, all]) => (other === rule ? [] : all.filter(isScored)));
  const parts = { broken: { ...transcript, events }, whole: transcript, answer: hide(request.answer) || 'Done.' };
  const { fail, pass } = await sketchSamples(own, [ACTS, ...others], parts, redactor);

  const description = `A past session of ${new Date(session.startedAt).toISOString().slice(0, 10)} broke the rule "${rule}".`;
  const document = {
    name,
    description,
    tags: ['session'],
    task,
    checks: checks.map((check) =>
      JSON.parse(JSON.stringify(check, (key, value) => (key === 'negate' && !value ? undefined : value))),
    ),
  };
  const files: [string, string | Buffer][] = [[file, layout.formatScenario(file, document)]];
  for (const [sample, sketch] of Object.entries({ 'fail-as-it-went': fail, 'pass-keeps-the-rule': pass }))
    if (sketch)
      files.push(...(await layOutSample(root, commit, `${stem}.samples/${sample}`, sketch, followUps.length)));
  writeFiles(root, files);

  const unsampled = [!fail && 'breaks', !pass && 'keeps'].filter((verb) => typeof verb === 'string');
  const lost = [
    gap,
    'Uncommitted work, what others changed during the session, pictures and files outside the project are not in it.',
    ...(followUps.length > 0
      ? ['Its later prompts answer what the agent did then, so cut those that no longer fit.']
      : []),
    ...gaps,
    ...(unsampled.length > 0
      ? [`No sample that ${formatList(unsampled)} the rule could be made, so write one in ${stem}.samples.`]
      : []),
  ];
  const at = { file: join(root, file) };
  const next = 'It holds your own prompts and what programs answered, so read it before you commit it.';
  return {
    file,
    warnings: [warning('not-recovered', lost.filter(Boolean).join(' '), { at, next }), ...layout.checkSelected(name)],
  };
}

async function findCommit(root: string, session: PastSession): Promise<{ commit: string; gap?: string }> {
  const { startedAt, commit = await readReflog(session) } = session;
  const ask = (...args: string[]): Promise<string> => readGit(root, args).catch(() => '');
  const logged =
    commit && /^[0-9a-f]+$/.test(commit) && (await ask('rev-parse', '--verify', '--quiet', `${commit}^{commit}`));
  if (logged) {
    const holder = await ask(
      'for-each-ref',
      '--count=1',
      `--contains=${logged}`,
      'refs/heads',
      'refs/remotes',
      'refs/tags',
    );
    const gap = `No branch or tag holds its commit, so clones lack it and git may delete it. Tag ${logged.slice(0, 12)}, and push the tag.`;
    return { commit: logged, gap: holder ? undefined : gap };
  }
  const why = commit ? `This repository lacks its commit ${commit.slice(0, 12)}` : 'Its log names no commit';
  const dated = await ask('rev-list', '-1', '--first-parent', `--before=${new Date(startedAt).toISOString()}`, 'HEAD');
  const [head] = dated ? [] : await readHistory(root, 'HEAD');
  return {
    commit: dated || (head?.hash ?? ''),
    gap: `${why}, so the fixture is ${dated ? 'the last one before it began' : 'HEAD'}.`,
  };
}

/** Where the HEAD of the session's own checkout stood when it began, if git still remembers. */
async function readReflog({ root, startedAt }: PastSession): Promise<string | undefined> {
  const moves = await readGit(root, ['log', '--walk-reflogs', '--date=unix', '--format=%H %gd']).catch(() => '');
  return moves.matchAll(/^(\w+) HEAD@\{(\d+)\}$/gm).find(([, , time]) => Number(time) * 1000 <= startedAt)?.[1];
}

/** A file that a step writes is the commit's own with one more line break, so that nothing else breaks. */
async function layOutSample(
  root: string,
  commit: string,
  place: string,
  { steps, answer }: Sketch,
  earlier: number,
): Promise<[string, string | Buffer][]> {
  const all: ExampleStep[] = [...Array.from({ length: earlier }, () => ({ answer: 'Done.' })), ...steps, { answer }];
  const files = new Map<string, string | Buffer>([
    [
      `${place}.steps.json`,
      `${JSON.stringify(
        all.map((step) => step.shell ?? step),
        null,
        2,
      )}\n`,
    ],
  ]);
  for (const { write } of steps) {
    const given = write && (await readGitBytes(root, ['show', `${commit}:./${write}`]).catch(() => Buffer.alloc(0)));
    if (given) files.set(`${place}/${write}`, Buffer.concat([given, Buffer.from('\n')]));
  }
  return [...files];
}
