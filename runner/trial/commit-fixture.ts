import { basename, dirname, join, relative } from 'node:path';
import { type Diagnostic, error, InputError, messageOf, warning } from '../common/diagnostic.ts';
import { isWithin } from '../common/safe-path.ts';
import { formatList } from '../common/units.ts';
import { listCommit } from '../git/commit.ts';
import { findEvalsFolder, findOwner, isHarnessPath, wasHarnessPath } from '../harness/paths.ts';
import { createDeclaredTest } from '../harness/settings.ts';
import { createAnswerTest, createChecksFileTest, createScenarioTest } from '../project/answers.ts';
import type { Project, Scenario } from '../project/types.ts';
import { exportCommit } from '../sandbox/commit.ts';
import { type Fixture, readFixture } from '../sandbox/fixture.ts';
import { readOuterRules } from '../sandbox/outer-rules.ts';
import type { Workspace } from '../sandbox/workspace.ts';
import { wasPassedOver, wasTakenForAnswer } from '../store/versions/v1.ts';

export interface CommitRequest {
  project: Project;
  host: string | undefined;
  /** The files of today's scenarios, from the project's root. */
  documents: ReadonlySet<string>;
  scenario: Scenario;
  commit: string;
  /** The fingerprint that a stored run has for this fixture. */
  stored?: string;
}

/** What a checkout of the commit holds, less its harness and the answers. */
export async function readCommitFixture(
  workspace: Workspace,
  request: CommitRequest,
): Promise<{ fixture: Fixture; warnings: Diagnostic[] }> {
  const { project, host, documents, scenario, commit, stored } = request;
  const at = scenario.locate(['task', 'fixture']);
  const refuse = (message: string, next: string): never => {
    throw new InputError(error('invalid-scenario-fixture', message, { at, next }));
  };
  const read = async (skip: (path: string) => boolean, raw = false) => {
    const checkout = await exportCommit(workspace, project.root, commit, { skip, raw }).catch((thrown) =>
      refuse(`Commit ${commit} cannot be a fixture: ${messageOf(thrown)}`, 'Use a folder as the fixture.'),
    );
    const { top, folder } = checkout;
    // Git's own files are written whether or not they are wanted.
    const fixture = readFixture(folder, (path) => /^\.(git\w+|lfsconfig)$/.test(basename(path)) && skip(path));
    return { checkout, fixture: { ...fixture, outerRules: readOuterRules(top, folder) } };
  };

  const { files, prefix } = await listCommit(project.root, commit);
  // A commit holds the whole project, with every scenario and perhaps the stored runs.
  const isListed = createScenarioTest(project);
  const holdsAnswers = createAnswerTest(
    project.root,
    (path) => documents.has(path) || isListed(path),
    files.map(({ path }) => path),
  );
  const holdsChecks = createChecksFileTest(project);
  const kept = ['runs', 'packs'].map((name) => relative(project.root, join(project.content, name)));
  const isAnswer = (path: string): boolean =>
    holdsAnswers(path) || holdsChecks(path) || documents.has(path) || kept.some((folder) => isWithin(folder, path));
  const skills = new Set(files.flatMap(({ path }) => (basename(path) === 'SKILL.md' ? [dirname(path)] : [])));
  const isLeftOut = (path: string): boolean =>
    isAnswer(path) ||
    findEvalsFolder(path, (folder) => skills.has(folder)) !== undefined ||
    (host !== undefined && isHarnessPath(project, host, path));
  const isDeclared = host === undefined ? undefined : createDeclaredTest(project, host);
  const skip = (path: string): boolean => isLeftOut(path) || Boolean(isDeclared?.(path));
  const { checkout, fixture } = await read(skip);

  if (stored !== undefined && stored !== fixture.fingerprint) {
    // A stored run must go on with the files that it began with. The first release gave trials what git stores.
    const wasFirstLeftOut = (path: string): boolean =>
      isAnswer(path) || (host !== undefined && wasHarnessPath(project, host, path));
    const wasKept = (path: string): boolean =>
      host !== undefined && !isAnswer(path) && wasPassedOver(findOwner(project, host, path) ?? '');
    for (const wasLeftOut of [isLeftOut, wasFirstLeftOut]) {
      const wasSkipped = (path: string): boolean => (wasLeftOut(path) && !wasKept(path)) || wasTakenForAnswer(path);
      const earlier = await read(wasSkipped, wasLeftOut === wasFirstLeftOut);
      if (earlier.fixture.fingerprint === stored) return { fixture: earlier.fixture, warnings: [] };
    }
  }
  if (checkout.escapingLinks.length > 0) {
    const message = `Commit ${commit} has links that lead out of the project: ${formatList(checkout.escapingLinks)}`;
    refuse(message, 'Pin a commit without them, or use a folder as the fixture.');
  }
  const gaps = checkout.gaps.filter(({ path }) => !skip(path));
  const warnings = [...Map.groupBy(gaps, ({ next }) => next)].map(([next, [first, ...others]]) => {
    const more = others.length > 0 ? `. Likewise ${formatList(others.map(({ path }) => path))}` : '';
    const message = `Trials will be missing part of commit ${commit}: ${first?.path} ${first?.fault}${more}`;
    return warning('fixture-incomplete', message, { at, next });
  });
  if (prefix !== '' && files.length === 0) {
    const message = `Commit ${commit} has no folder ${prefix}, so trials start with no files`;
    warnings.push(warning('fixture-incomplete', message, { at, next: 'Pin a commit that has the project.' }));
  }
  return { fixture, warnings };
}
