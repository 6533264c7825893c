import { join, relative } from 'node:path';
import { type Diagnostic, error, InputError } from '../common/diagnostic.ts';
import { isWithin } from '../common/safe-path.ts';
import { findNode } from '../document/json-node.ts';
import { createIgnoreTest, findRepositoryRoot, type IgnoreTest } from '../git/ignored.ts';
import { createAnswerTest, createScenarioTest } from '../project/answers.ts';
import { listDocuments, readAnswerFiles, readChanges } from '../project/scenario.ts';
import { listReadableScenarios } from '../project/scenarios.ts';
import type { Project, Scenario } from '../project/types.ts';
import { type Fixture, NO_FIXTURE, readFixture, readOverlay } from '../sandbox/fixture.ts';
import { readOuterRules } from '../sandbox/outer-rules.ts';
import type { Workspace } from '../sandbox/workspace.ts';
import type { FileContent } from '../schema/files.ts';
import type { Plan, PlannedScenario } from '../schema/plan.ts';
import { listAnswerFiles } from '../schema/stand-ins.ts';
import { readCommitFixture } from './commit-fixture.ts';
import { fingerprintScenario } from './fingerprints.ts';

/** A scenario with its files, read once, so that an edit during a run changes nothing. */
export interface ScenarioInputs {
  scenario: Scenario;
  fixture: Fixture;
  hidden: FileContent[];
  /** The patch of `task.changes`. */
  changes?: Buffer;
  /** The files that stubs and mocks answer with, by path. */
  answerFiles: Map<string, Buffer>;
  fingerprints: PlannedScenario['fingerprints'];
  /** What the fixture lacks. */
  warnings: Diagnostic[];
}

/** `stored` is the scenarios of a run that is being resumed or regraded. */
export async function readInputs(
  workspace: Workspace,
  project: Project,
  scenarios: Scenario[],
  host: string | undefined,
  stored?: Plan['scenarios'],
): Promise<ScenarioInputs[]> {
  let documents: Set<string> | undefined;
  const tests = new Map(scenarios.map(({ root }) => [root, createIgnoreTest(root)]));
  const read = async (scenario: Scenario): Promise<Pick<ScenarioInputs, 'fixture' | 'warnings'>> => {
    const { fixture } = scenario.task;
    if (typeof fixture !== 'object') {
      const folder = readFolderFixture(scenario, fixture, project);
      const ignored = folder.tree.keys().filter((path) => tests.get(scenario.root)?.(`${fixture}/${path}`));
      return { fixture: { ...folder, private: new Set(ignored) }, warnings: [] };
    }
    documents ??= new Set((await listReadableScenarios(project)).map(({ file }) => relative(project.root, file)));
    const fingerprint = stored?.[scenario.name]?.fingerprints.fixture;
    return readCommitFixture(workspace, { project, host, documents, scenario, ...fixture, stored: fingerprint });
  };
  const fixtures = new Map<string, Pick<ScenarioInputs, 'fixture' | 'warnings'>>();
  const inputs: ScenarioInputs[] = [];
  for (const scenario of scenarios) {
    const { fixture } = scenario.task;
    const isShared = typeof fixture !== 'string' || !isWithin(join(scenario.root, fixture), scenario.file);
    const key = JSON.stringify([scenario.root, fixture, isShared || scenario.name]);
    const found = fixtures.get(key) ?? (await read(scenario));
    fixtures.set(key, found);
    inputs.push(createInputs(scenario, found.fixture, found.warnings, tests.get(scenario.root)));
  }
  return inputs;
}

/** For a scenario outside any project, as in a pack's snapshot. Its fixture must be a folder. */
export function readPackInputs(scenario: Scenario): ScenarioInputs {
  const { fixture } = scenario.task;
  if (typeof fixture !== 'object') return createInputs(scenario, readFolderFixture(scenario, fixture));
  const details = { at: scenario.locate(['task', 'fixture']), next: 'Use a folder as the fixture.' };
  throw new InputError(
    error(
      'invalid-scenario-fixture',
      "A pack's scenario cannot use a commit as its fixture, because a pack has no git repository",
      details,
    ),
  );
}

function createInputs(
  scenario: Scenario,
  fixture: Fixture,
  warnings: Diagnostic[] = [],
  isIgnored?: IgnoreTest,
): ScenarioInputs {
  const { root, hidden: folder = '' } = scenario;
  const hidden = (folder ? readOverlay(folder) : []).map((file) =>
    uncover(isIgnored?.(relative(root, join(folder, file.path))) ? { ...file, private: true } : file),
  );
  const changes = readChanges(scenario);
  const answerFiles = readAnswerFiles(scenario);
  requireUnseen(scenario, fixture);
  const fingerprints = fingerprintScenario(scenario, fixture.fingerprint, hidden, changes, answerFiles);
  return { scenario, fixture, hidden, changes, answerFiles, fingerprints, warnings };
}

function requireUnseen({ task, locate }: Scenario, { tree }: Fixture): void {
  const folder = typeof task.fixture === 'string' ? task.fixture : '.';
  const seen = listAnswerFiles(task).find(({ path }) => tree.has(relative(folder, path)));
  if (!seen) return;
  const details = { at: locate(seen.keys), next: 'Keep it outside the fixture, or write the answer in the scenario.' };
  throw new InputError(
    error('invalid-stand-in', `${seen.path} is in the fixture, where the agent could read the answer.`, details),
  );
}

/** A hidden file may end in `.hidden`, so that the project's own linter and test runner pass over it. */
function uncover(file: FileContent): FileContent {
  return { ...file, source: file.path, path: file.path.replace(/(?<=[^/]\.\w+)\.hidden$/, '') };
}

/** A fixture that holds its own scenario, or the stored runs, must not hand the agent the answers. */
function readFolderFixture(scenario: Scenario, path: string | undefined, project?: Project): Fixture {
  if (path === undefined) return NO_FIXTURE;
  const folder = join(scenario.root, path);
  const holdsScenario = isWithin(folder, scenario.file);
  const isListed = project && createScenarioTest(project);
  const holdsAnswers = createAnswerTest(
    folder,
    (item) => join(folder, item) === scenario.file || Boolean(isListed?.(`${path}/${item}`)),
  );
  const documents = listDocuments(scenario);
  const fixture = readFixture(folder, (item) => {
    const absolute = join(folder, item);
    return absolute === project?.content || documents.includes(absolute) || (holdsScenario && holdsAnswers(item));
  });
  // A pack's scenario must grade alike wherever the pack lies.
  if (!project || project.pack || scenario.pack || findNode(project.settings, ['eval', 'report'])) return fixture;
  return { ...fixture, outerRules: readOuterRules(findRepositoryRoot(folder) ?? project.root, folder) };
}
