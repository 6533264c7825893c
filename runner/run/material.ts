import { join, relative } from 'node:path';
import { isHarnessPath } from '../harness/paths.ts';
import { loadScenarios } from '../project/scenarios.ts';
import type { Project, Scenario } from '../project/types.ts';
import { exportCommit } from '../sandbox/commit.ts';
import { type Fixture, readFixture, readOverlay } from '../sandbox/fixture.ts';
import type { Workspace } from '../sandbox/workspace.ts';
import { formatList } from '../schema/describe/units.ts';
import { error, InputError, messageOf } from '../schema/diagnostic.ts';
import type { FileContent } from '../schema/files.ts';
import type { PlannedScenario } from '../schema/plan.ts';
import { isWithin } from '../schema/safe-path.ts';
import { fingerprintScenario } from './fingerprints.ts';

/** A scenario with its files, read once, so that an edit during a run changes nothing. */
export interface Material {
  scenario: Scenario;
  fixture: Fixture;
  hidden: FileContent[];
  fingerprints: PlannedScenario['fingerprints'];
}

/** Scenario documents with their samples and hidden files, and what Trialbook and Atlante keep in a project. */
const EVAL_FILES = /(^|\/)([^/]+\.(eval\.jsonc?$|(samples|hidden)(\/|$))|\.(trialbook|atlante)(\/|$))/;

/** A run's folder, wherever `--out` put it. */
const RUN_FOLDER = /(^|\/)\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-[0-9a-f]{4}(\/|$)/;

export async function readMaterials(
  workspace: Workspace,
  project: Project,
  scenarios: Scenario[],
  host: string | undefined,
): Promise<Material[]> {
  const fixtures = new Map<string, Fixture>();
  const materials: Material[] = [];
  for (const scenario of scenarios) {
    const { fixture } = scenario.task;
    const isShared = typeof fixture !== 'string' || !isWithin(join(scenario.root, fixture), scenario.file);
    const key = JSON.stringify([scenario.root, fixture, isShared || scenario.name]);
    const files =
      fixtures.get(key) ??
      (typeof fixture === 'string'
        ? readFolderFixture(scenario, fixture, project.content)
        : await readCommitFixture(workspace, project, scenario, fixture.commit, host));
    fixtures.set(key, files);
    materials.push(createMaterial(scenario, files));
  }
  return materials;
}

/** For a scenario outside any project, as in a pack's snapshot. Its fixture must be a folder. */
export function readPackMaterial(scenario: Scenario): Material {
  const { fixture } = scenario.task;
  if (typeof fixture === 'string') return createMaterial(scenario, readFolderFixture(scenario, fixture));
  return refuse(scenario, 'A pack has no repository to take a commit from', 'Use a folder as the fixture.');
}

function createMaterial(scenario: Scenario, fixture: Fixture): Material {
  const hidden = scenario.hidden ? readOverlay(scenario.hidden) : [];
  return { scenario, fixture, hidden, fingerprints: fingerprintScenario(scenario, fixture.fingerprint, hidden) };
}

/** A fixture that holds its own scenario, or the stored runs, must not hand the agent the answers. */
function readFolderFixture(scenario: Scenario, path: string, content?: string): Fixture {
  const folder = join(scenario.root, path);
  const holdsScenario = isWithin(folder, scenario.file);
  return readFixture(folder, (item) => {
    const absolute = join(folder, item);
    return absolute === content || absolute === scenario.file || (holdsScenario && holdsAnswers(item));
  });
}

async function readCommitFixture(
  workspace: Workspace,
  project: Project,
  scenario: Scenario,
  commit: string,
  host: string | undefined,
): Promise<Fixture> {
  const { root, content } = project;
  const isHarness = (path: string): boolean => host !== undefined && isHarnessPath(project, host, path);
  const documents = (await loadScenarios(project)).scenarios.map(({ file }) => file);
  const own = [join(content, 'runs'), join(content, 'packs'), ...documents].map((path) => relative(root, path));
  const skip = (path: string): boolean =>
    holdsAnswers(path) || isHarness(path) || own.some((item) => isWithin(item, path));
  const folder = workspace.createFolder('commit');
  const escaping = await exportCommit(root, commit, folder, skip).catch((thrown) =>
    refuse(scenario, `Commit ${commit} cannot be a fixture: ${messageOf(thrown)}`, 'Use a folder as the fixture.'),
  );
  if (escaping.length === 0) return readFixture(folder);
  const message = `Commit ${commit} has links that lead out of the project: ${formatList(escaping)}`;
  return refuse(scenario, message, 'Pin a commit without them, or use a folder as the fixture.');
}

function holdsAnswers(path: string): boolean {
  return EVAL_FILES.test(path) || RUN_FOLDER.test(path);
}

function refuse(scenario: Scenario, message: string, next: string): never {
  throw new InputError(error('invalid-scenario-fixture', message, { at: scenario.locate(['task', 'fixture']), next }));
}
