import { listNeeds } from '../checks/registry.ts';
import { isInBaseline } from '../checks/types/file-unchanged.ts';
import { type Diagnostic, error, InputError, suggest } from '../common/diagnostic.ts';
import { cutSections } from '../harness/sections/cut.ts';
import { listComparedPaths } from '../project/scenario.ts';
import { applySavedPatch } from '../sandbox/apply.ts';
import type { Baseline } from '../sandbox/baseline.ts';
import { layFiles, removeFile } from '../sandbox/overlay.ts';
import { removeFolder } from '../sandbox/remove.ts';
import { createTemplate, type Template } from '../sandbox/template.ts';
import { locateSandbox } from '../sandbox/workspace.ts';
import type { Section } from '../schema/experiment.ts';
import { type FileContent, pickLaid } from '../schema/files.ts';
import { sha256 } from '../schema/fingerprint.ts';
import { listParts } from '../schema/stored-scenario.ts';
import type { Tree } from '../schema/tree.ts';
import type { Trial } from '../schema/trial.ts';
import type { RunContext } from './context.ts';
import type { ScenarioInputs } from './inputs.ts';
import { listSources, readLikelyFiles } from './secrets.ts';
import type { SetupResult } from './setup.ts';
import { Setup, SetupFailure } from './setup.ts';

/** A scenario with one harness, ready to give sandboxes. */
export interface PreparedScenario extends ScenarioInputs {
  template: Template;
  setup?: Setup;
  /** The harness is not the working tree's, and may lack files that the checks name. */
  harnessMayLack: boolean;
  harness: readonly FileContent[];
  /** Learns the secrets in the settings that setup has written, the first time that it runs. */
  searchSetup(folder: string, baseline: Baseline): void;
  /** Turns the template's harness into `harness`, before the sandbox's commit is made. */
  vary?(folder: string): void;
}

/** The working tree's harness, another one, or one of which each trial lacks some sections. */
export type HarnessUse = 'own' | 'other' | 'varied';

export interface Sandbox extends SetupResult {
  parent: string;
  folder: string;
}

/** The arms of a run have the same fixtures, which are searched for secrets once. */
const searchedFiles = new WeakMap<RunContext, Tree>();

export async function prepareScenarios(
  context: RunContext,
  inputs: ScenarioInputs[],
  harness: readonly FileContent[],
  use: HarnessUse = 'own',
): Promise<PreparedScenario[]> {
  const names = inputs.flatMap(({ scenario }) =>
    scenario.checks.flatMap(listParts).flatMap((check) => listNeeds(check).variables ?? []),
  );
  const searched = searchedFiles.get(context) ?? new Map();
  searchedFiles.set(context, searched);
  context.learnSecrets({ harness, names, ...listSources(inputs, searched) });
  const templates = new Map<string, Template>();
  const setups = new Map<string, Setup>();
  const searchedSetups = new Set<Setup | undefined>();
  const preparedScenarios: PreparedScenario[] = [];
  for (const input of inputs) {
    const { fixture, scenario } = input;
    const { task, checks } = scenario;
    const plain = !task.setup?.length && use !== 'varied';
    const key = JSON.stringify([
      fixture.fingerprint,
      fixture.emptyFolders,
      fixture.outerRules,
      plain,
      input.changes && sha256(input.changes),
    ]);
    const change = input.changes && ((folder: string) => applyChanges(context, input, folder));
    const laid = pickLaid(harness, (path) => fixture.tree.has(path));
    const template = templates.get(key) ?? (await createTemplate(context.workspace, fixture, laid, plain, change));
    templates.set(key, template);
    const setupKey = JSON.stringify([key, task.setup, task.setupOnce]);
    const setup = plain
      ? undefined
      : (setups.get(setupKey) ?? new Setup(context, template, task, change, use === 'varied'));
    if (setup) setups.set(setupKey, setup);
    setup?.watched.push(...checks.flatMap(listParts).flatMap((check) => listNeeds(check).compared ?? []));
    preparedScenarios.push({
      ...input,
      template,
      setup,
      harnessMayLack: use === 'other',
      harness: laid,
      searchSetup(folder, { tree }) {
        if (searchedSetups.has(setup)) return;
        searchedSetups.add(setup);
        context.learnSecrets({ files: readLikelyFiles(folder, tree, template.baseline.tree) });
      },
    });
  }
  return preparedScenarios;
}

/** The scenario as a trial of an ablation gets it. Any other trial gets it as it is. */
export function varyScenario(
  prepared: PreparedScenario,
  sections: Section[] | undefined,
  round: Trial['round'],
): PreparedScenario {
  if (!sections || !round?.without) return prepared;
  const harness = cutSections(prepared.harness, sections, round.without);
  const vary = (folder: string): void => {
    for (const { path } of prepared.harness) if (!harness.some((file) => file.path === path)) removeFile(folder, path);
    layFiles(
      folder,
      harness.filter((file) => !prepared.harness.includes(file)),
    );
  };
  return { ...prepared, harness, harnessMayLack: true, vary };
}

async function applyChanges(context: RunContext, { scenario, changes }: ScenarioInputs, folder: string): Promise<void> {
  const fault = changes && (await applySavedPatch(context.workspace, folder, changes));
  if (fault === undefined) return;
  const message = `${scenario.task.changes} does not apply to the fixture of ${scenario.name}: ${fault}`;
  const details = {
    at: scenario.locate(['task', 'changes']),
    next: 'Make it again with git diff --binary, in a copy of the fixture.',
  };
  throw new InputError(error('invalid-scenario-changes', message, details));
}

/** Fills `parent` with a sandbox as the agent will find it. */
export async function openSandbox(prepared: PreparedScenario, parent: string): Promise<Sandbox> {
  const { template, setup, vary } = prepared;
  const folder = locateSandbox(parent);
  if (setup) {
    const filled = await setup.fill(parent, vary);
    prepared.searchSetup(folder, filled.baseline);
    return { parent, folder, ...filled };
  }
  await template.copyTo(folder);
  return { parent, folder, baseline: template.baseline, facts: {}, warnings: [] };
}

/** Lends a sandbox that is removed afterwards. */
export async function withSandbox<Result>(
  context: RunContext,
  prepared: PreparedScenario,
  use: (sandbox: Sandbox) => Promise<Result> | Result,
): Promise<Result> {
  const parent = context.workspace.createFolder();
  try {
    return await use(await openSandbox(prepared, parent));
  } finally {
    await removeFolder(parent);
  }
}

/** Refuses each `file-unchanged` that could never fail. Setup is tried first if it might make the file. */
export async function checkUnchangedPaths(context: RunContext, prepared: PreparedScenario): Promise<Diagnostic[]> {
  const { scenario, template } = prepared;
  const findIn = (baseline: Baseline): Diagnostic[] =>
    listComparedPaths(scenario).flatMap(({ path, at }) => {
      if (isInBaseline(path, baseline)) return [];
      const message = `"${path}" is not among the files that a trial of ${scenario.name} starts with`;
      const next = suggest(path, [...baseline.tree.keys()]) ?? 'To forbid a new file, use file-absent.';
      return error('path-not-in-baseline', message, { at, next });
    });
  const missing = findIn(template.baseline);
  if (missing.length === 0 || !scenario.task.setup?.length) return missing;
  const baseline = await tryBaseline(context, prepared);
  return baseline ? findIn(baseline) : [];
}

/** The baseline after setup and `task.changes`. Undefined when setup fails, which each trial will report. */
export function tryBaseline(context: RunContext, prepared: PreparedScenario): Promise<Baseline | undefined> {
  return withSandbox(context, prepared, ({ baseline }) => baseline).catch((thrown) => {
    if (thrown instanceof SetupFailure) return undefined;
    throw thrown;
  });
}
