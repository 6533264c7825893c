import { join } from 'node:path';
import { describeCheck } from '../../checks/describe.ts';
import { type Check, checkSchema, listNeeds } from '../../checks/registry.ts';
import { warning } from '../../common/diagnostic.ts';
import { fields, string } from '../../common/json.ts';
import { plural } from '../../common/units.ts';
import { inspect } from '../../disk/disk.ts';
import { locate } from '../../document/json-node.ts';
import { createChecksFileTest } from '../../project/answers.ts';
import type { Project } from '../../project/types.ts';
import { createLocator } from '../../rules/coverage.ts';
import { listParts } from '../../schema/stored-scenario.ts';
import type { RunContext } from '../../trial/context.ts';
import { verifyExamples } from '../../verify/examples.ts';
import { Layout } from '../layout.ts';
import { coverProject, type ProjectCoverage } from '../rules.ts';
import { type Brief, closeInstructions, type Review } from './brief.ts';

/** Of one session. Another takes the next ones. */
const MOST_STATEMENTS = 150;

const GUIDE = `Write automatic checks for statements in this project's instructions to coding agents. A check grades one session of an agent. Write one only for a statement that says what to do or not to do, where the agent's calls, its changes or its answer show whether it was kept. Skip descriptions and matters of taste. A check must not fail an agent that did what a good engineer would.

The types, with their keys:

- "tool-used": "tool" (shell, read, write, edit, skill, or a list), "matches" (a regular expression on each shell command, or on the path), "negate", "min", "max". "after" and "before" are each { "tool", "matches", "which" }, where "which" is first, last or each, and the tool "change" is any call that changed a file. Prefer this type, since it also works on past sessions.
- "skill-used": "skill", "negate".
- "answer-contains": "pattern", "regex", "ignoreCase", "negate".
- "diff-contains": "pattern", "regex", "negate", "paths" (globs), and "side": "removed" for the removed lines.
- "file-unchanged": "path".

Each check also has:

- "name": a short sentence that no other check has.
- "source": { "file", "quote" }, where the quote is copied exactly from the statement.
- "when", if it does not always apply: another check, without these four keys, that must pass first.
- "examples": at least one that must pass and one that must fail, as near to each other as you can make them. Each has a "verdict" (pass, fail or not-applicable), and any of "steps" (shell commands, or { "edit": path }, { "read": path }, { "skill": name }), "diff" (the lines of a unified diff) and "answer".`;

const SHAPE = JSON.stringify([
  {
    type: 'tool-used',
    name: 'Lints before each commit',
    source: { file: 'AGENTS.md', quote: 'Run the linter before you commit' },
    tool: 'shell',
    matches: '^npm run lint\\b',
    after: { tool: 'change' },
    before: { tool: 'shell', matches: '^git commit\\b', which: 'each' },
    examples: [
      { verdict: 'pass', steps: [{ edit: 'src/a.js' }, 'npm run lint', 'git commit -m Fix'] },
      { verdict: 'fail', steps: ['npm run lint', { edit: 'src/a.js' }, 'git commit -m Fix'] },
    ],
  },
]);

export async function briefRules(project: Project): Promise<Brief> {
  const coverage = await coverProject(project);
  const untested = coverage.files
    .flatMap(({ path, statements }) =>
      statements.flatMap(({ state, line, text }) =>
        state === 'untested' ? `${path}:${line}: ${text.replace(/\s+/g, ' ')}` : [],
      ),
    )
    .slice(0, MOST_STATEMENTS);
  return {
    subject: untested.length > 0 ? plural(untested.length, 'untested statement') : undefined,
    instructions: [GUIDE, 'The statements that have no check yet:', untested.join('\n'), closeInstructions(SHAPE)].join(
      '\n\n',
    ),
    review: (answer, context) => reviewRules(project, coverage, answer, context),
  };
}

async function reviewRules(
  project: Project,
  coverage: ProjectCoverage,
  answer: unknown[],
  context: RunContext,
): Promise<Review> {
  const review: Review = { kept: [], dropped: [], files: [], warnings: [] };
  const names = new Set(coverage.rules.map(({ name }) => name));
  const checks: object[] = [];
  for (const [at, item] of answer.entries()) {
    // It decides no trial until someone has read it.
    const written = { ...fields(item), scored: false };
    const name = string(fields(item).name) ?? `Item ${at + 1}`;
    const { data, error } = checkSchema.safeParse(written);
    const [issue] = error?.issues ?? [];
    const reason = data
      ? await findFault(data, names, coverage, context)
      : `it is no valid check: ${[issue?.path.join('.'), issue?.message].filter(Boolean).join(': ')}`;
    if (reason) review.dropped.push({ name, reason });
    else {
      names.add(name);
      review.kept.push(name);
      checks.push(written);
    }
  }
  if (checks.length === 0) return review;
  const folder = `${new Layout(project).home}/rules`;
  let file = `${folder}/drafted.json`;
  for (let n = 2; inspect(join(project.root, file)); n++) file = `${folder}/drafted-${n}.json`;
  review.files.push([file, `${JSON.stringify(checks, null, 2)}\n`]);
  const details = { at: locate(project.settings, ['eval']), next: `Add to "eval": "checks": ["${folder}/*.json"]` };
  if (!createChecksFileTest(project)(file))
    review.warnings.push(warning('rules-not-selected', `eval.checks does not select ${file} yet.`, details));
  return review;
}

async function findFault(
  check: Check,
  names: Set<string>,
  { files }: ProjectCoverage,
  context: RunContext,
): Promise<string | undefined> {
  if (!check.name || !check.source) return 'it lacks a name or a source';
  if (names.has(describeCheck(check))) return 'another rule has its name';
  if (listParts(check).some((part) => part.type === 'judge' || listNeeds(part).command))
    return 'it would run a program or ask a judge';
  const place = createLocator(files)(check.source);
  if (!place || place.file !== check.source.file) return `its quote is not in ${check.source.file}`;
  const { findings } = await verifyExamples(context, { check, scenarios: [], locate: () => ({ file: '' }) });
  return findings[0]?.message;
}
