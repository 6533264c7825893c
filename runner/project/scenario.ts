import { join } from 'node:path';
import { findAdditions } from '../atlante/additions.ts';
import { listNeeds } from '../checks/registry.ts';
import { collectErrors } from '../common/collect-errors.ts';
import type { Place } from '../common/diagnostic.ts';
import { type Diagnostic, error, InputError, warning } from '../common/diagnostic.ts';
import { LIMITS } from '../common/limits.ts';
import { findLink } from '../disk/disk.ts';
import { readDocument } from '../document/document.ts';
import { findNode, findText, type JsonNode, locate, toPlain } from '../document/json-node.ts';
import { checkNode } from '../document/problems.ts';
import { readBoundedFile } from '../document/read-file.ts';
import { listCommitFiles } from '../git/commit.ts';
import { ATLANTE_SCENARIO_SCHEMA, listPrompts, taskSchema } from '../schema/scenario.ts';
import { listAnswerFiles } from '../schema/stand-ins.ts';
import { listParts, listPlacedParts } from '../schema/stored-scenario.ts';
import { addRules, expandCases } from './cases.ts';
import { findCompanions, type Once } from './samples.ts';
import type { ScenarioDocument } from './scenario-schema.ts';
import { scenarioSchema } from './scenario-schema.ts';
import { checkTurns } from './steps.ts';
import type { Suite } from './suites.ts';
import { listTree } from './tree.ts';
import type { Scenario } from './types.ts';

const FIXTURE_FAULT = 'invalid-scenario-fixture';

/** One scenario of a file. It has a `name` even when the rest is wrong, so that a clash of names is still told. */
export interface ScenarioFile {
  name?: JsonNode;
  scenario?: Scenario;
}

/** Reads a file's scenarios with their fixtures and samples, adding each mistake to `diagnostics`. */
export async function readScenarios(file: string, suite: Suite, diagnostics: Diagnostic[]): Promise<ScenarioFile[]> {
  const written = collectErrors(diagnostics, () => readDocument(file, { unreadable: 'scenario-unreadable' }));
  if (!written) return [];
  const done = new Map<string, unknown>();
  const once: Once = <Result>(key: string, work: () => Result) => {
    if (!done.has(key)) done.set(key, work());
    return done.get(key) as Result;
  };
  const found: ScenarioFile[] = [];
  for (const document of expandCases(written, diagnostics))
    found.push(await readScenario(written, document, suite, diagnostics, once));
  return found;
}

async function readScenario(
  written: JsonNode,
  own: JsonNode,
  suite: Suite,
  diagnostics: Diagnostic[],
  once: Once,
): Promise<ScenarioFile> {
  const { file } = written.at;
  const document = addRules(own, suite.shared?.checks ?? []);
  const name = findNode(document, ['name']);
  const { data, diagnostics: faults } = checkNode(scenarioSchema, document, 'invalid-eval-scenario');
  diagnostics.push(...checkDeclaredSchema(document), ...faults);
  const fixture = findNode(document, ['task', 'fixture']);
  const fixtureFiles = await once(`fixture ${JSON.stringify(fixture && toPlain(fixture))}`, () =>
    listFixture(fixture, suite, diagnostics),
  );
  if (!data) return { name };
  diagnostics.push(...findAdditions(written));
  const { $schema: _schema, version: _version, ...content } = data;
  const { root, pack, host: packHost } = suite;
  const companions = findCompanions({ root, file, name: data.name }, own !== written, diagnostics, once);
  const turns = listPrompts(data.task).length + (data.task.replies?.length ?? 0);
  diagnostics.push(
    ...companions.samples.flatMap((sample) => checkTurns(sample, turns)),
    ...checkCheckTurns(data, document, turns),
  );
  once('changes', () => checkChanges({ root, task: data.task, locate: (path) => locate(document, path) }, diagnostics));
  once('answers', () =>
    collectErrors(diagnostics, () =>
      readAnswerFiles({ root, task: data.task, locate: (path) => locate(document, path) }),
    ),
  );
  if (!fixtureFiles) return { name };
  const scenario: Scenario = {
    ...content,
    ...companions,
    file,
    root,
    pack,
    packHost,
    sharedChecks: suite.shared?.checks.length || undefined,
    fixtureFiles,
    locate: (path) => locate(document, path),
  };
  return { name, scenario };
}

async function listFixture(
  node: JsonNode | undefined,
  suite: Suite,
  diagnostics: Diagnostic[],
): Promise<string[] | undefined> {
  const fixture = node && taskSchema.shape.fixture.safeParse(toPlain(node)).data;
  if (!node) return [];
  if (!fixture) return undefined;
  const { at } = node;
  if (typeof fixture === 'string') {
    const tree = listTree({ root: suite.root, folder: fixture, label: 'The fixture', code: FIXTURE_FAULT, at });
    diagnostics.push(...tree.faults);
    return tree.faults.length === 0 ? tree.files : undefined;
  }
  if (suite.pack) {
    const message = `A scenario of the pack "${suite.pack}" has a commit as its fixture, but a pack has no repository.`;
    diagnostics.push(error(FIXTURE_FAULT, message, { at, next: 'Its author must ship the fixture as a folder.' }));
    return undefined;
  }
  try {
    return await listCommitFiles(suite.root, fixture.commit, locate(node, ['commit']));
  } catch (thrown) {
    if (!(thrown instanceof InputError)) throw thrown;
    diagnostics.push(...thrown.diagnostics);
    return undefined;
  }
}

/** The patch of `task.changes`. */
export function readChanges({ root, task, locate }: Pick<Scenario, 'root' | 'task' | 'locate'>): Buffer | undefined {
  if (task.changes === undefined) return undefined;
  const next = 'Name a file made with git diff, by its path from the project root.';
  return readNamedFile(root, task.changes, LIMITS.patchBytes, 'invalid-scenario-changes', {
    at: locate(['task', 'changes']),
    next,
  });
}

/** The files that stubs and mocks answer with, by path. */
export function readAnswerFiles({
  root,
  task,
  locate,
}: Pick<Scenario, 'root' | 'task' | 'locate'>): Map<string, Buffer> {
  const next = 'Name the file by its path from the project root.';
  return new Map(
    listAnswerFiles(task).map(({ path, keys }) => [
      path,
      readNamedFile(root, path, LIMITS.documentBytes, 'invalid-stand-in', { at: locate(keys), next }),
    ]),
  );
}

function readNamedFile(
  root: string,
  path: string,
  most: number,
  code: string,
  details: { at: Place; next: string },
): Buffer {
  if (!findLink(root, path)) return readBoundedFile(join(root, path), most, code, details);
  const message = `"${path}" is a symbolic link, or is reached through one.`;
  throw new InputError(error(code, message, { at: details.at, next: 'Name the file itself.' }));
}

function checkChanges(scenario: Pick<Scenario, 'root' | 'task' | 'locate'>, diagnostics: Diagnostic[]): void {
  if (collectErrors(diagnostics, () => readChanges(scenario))?.length !== 0) return;
  const next = 'git diff leaves out staged and new files. Use: git add -A && git diff --cached --binary';
  const message = `${scenario.task.changes} is empty, so trials start with no changes.`;
  diagnostics.push(warning('empty-changes', message, { at: scenario.locate(['task', 'changes']), next }));
}

function checkCheckTurns({ checks }: ScenarioDocument, document: JsonNode, turns: number): Diagnostic[] {
  return listPlacedParts(checks).flatMap(([check, place]) => {
    if (!('turn' in check) || (check.turn ?? 0) < turns) return [];
    const details = {
      at: locate(document, [...place, 'turn']),
      next: 'The prompt is turn 0, and the first of task.followUps is turn 1.',
    };
    return error('invalid-eval-scenario', `The scenario has no turn ${check.turn}.`, details);
  });
}

/** Ours is a path that differs from one installation to the next, so only another of Atlante's can be told wrong. */
function checkDeclaredSchema(document: JsonNode): Diagnostic[] {
  const declared = findText(document, ['$schema']) ?? '';
  if (!declared.startsWith('https://atlante.sh/') || declared === ATLANTE_SCENARIO_SCHEMA) return [];
  const details = { at: locate(document, ['$schema']), next: `Write: "$schema": "${ATLANTE_SCENARIO_SCHEMA}"` };
  return [error('unsupported-schema', `"${declared}" is not a schema of scenarios that Trialbook reads.`, details)];
}

/** The paths that a scenario's checks compare with the baseline, each with the place where it is written. */
export function listComparedPaths({ checks, locate }: Scenario): { path: string; at: Place }[] {
  return listPlacedParts(checks).flatMap(([check, place]) =>
    (listNeeds(check).compared ?? []).flatMap((path) => (path === '.' ? [] : { path, at: locate([...place, 'path']) })),
  );
}

/** The absolute paths of the files in which a scenario and its checks are written. */
export function listDocuments({ file, checks, locate }: Scenario): string[] {
  return [...new Set([file, ...checks.map((_, index) => locate(['checks', index]).file)])];
}

/** Every program that a scenario runs. */
export function listCommands({ task, checks }: Scenario): { role: 'setup' | 'service' | 'check'; argv: string[] }[] {
  const commands = {
    setup: [task.setup],
    service: task.services ?? [],
    check: checks.flatMap(listParts).map((check) => listNeeds(check).command),
  };
  return (['setup', 'service', 'check'] as const).flatMap((role) =>
    commands[role].flatMap((argv) => (argv?.length ? { role, argv } : [])),
  );
}
