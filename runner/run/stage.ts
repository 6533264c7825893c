import { isInBaseline } from '../checks/file-unchanged.ts';
import { listNeeds } from '../checks/needs.ts';
import type { Baseline } from '../sandbox/baseline.ts';
import { removeFolder } from '../sandbox/remove.ts';
import { createTemplate, type Template } from '../sandbox/template.ts';
import { locateSandbox } from '../sandbox/workspace.ts';
import { type Diagnostic, error, suggest } from '../schema/diagnostic.ts';
import type { FileContent } from '../schema/files.ts';
import type { Lab } from './lab.ts';
import type { Material } from './material.ts';
import type { SetupResult } from './setup.ts';
import { Setup, SetupFailure } from './setup.ts';

/** A scenario with one harness, ready to give sandboxes. */
export interface Stage extends Material {
  template: Template;
  setup?: Setup;
  /** The harness is the other one of `--against`, and may lack files that the checks name. */
  isBase: boolean;
}

export interface Sandbox extends SetupResult {
  parent: string;
  folder: string;
}

export async function createStages(
  lab: Lab,
  materials: Material[],
  harness: readonly FileContent[],
  isBase = false,
): Promise<Stage[]> {
  const names = materials.flatMap(({ scenario }) =>
    scenario.checks.flatMap((check) => ('env' in check && check.env) || []),
  );
  lab.learnSecrets({ harness, names });
  const templates = new Map<string, Template>();
  const setups = new Map<string, Setup>();
  const stages: Stage[] = [];
  for (const material of materials) {
    const { fixture, scenario } = material;
    const { task, checks } = scenario;
    const plain = !task.setup?.length;
    const key = JSON.stringify([fixture.fingerprint, fixture.emptyFolders, fixture.outerRules, plain]);
    const template = templates.get(key) ?? (await createTemplate(lab.workspace, fixture, harness, plain));
    templates.set(key, template);
    const setupKey = JSON.stringify([key, task.setup, task.setupOnce]);
    const setup = plain ? undefined : (setups.get(setupKey) ?? new Setup(lab, template, task));
    if (setup) setups.set(setupKey, setup);
    setup?.watched.push(...checks.flatMap((check) => listNeeds(check).compared ?? []));
    stages.push({ ...material, template, setup, isBase });
  }
  return stages;
}

/** Fills `parent` with a sandbox as the agent will find it. */
export async function openSandbox({ template, setup }: Stage, parent: string): Promise<Sandbox> {
  const folder = locateSandbox(parent);
  if (setup) return { parent, folder, ...(await setup.fill(parent)) };
  await template.copyTo(folder);
  return { parent, folder, baseline: template.baseline, facts: {}, warnings: [] };
}

/** Lends a sandbox that is removed afterwards. */
export async function withSandbox<Result>(
  lab: Lab,
  stage: Stage,
  use: (sandbox: Sandbox) => Promise<Result> | Result,
): Promise<Result> {
  const parent = lab.workspace.createFolder();
  try {
    return await use(await openSandbox(stage, parent));
  } finally {
    await removeFolder(parent);
  }
}

/** Refuses each `file-unchanged` that could never fail. Setup is tried first if it might make the file. */
export async function checkUnchangedPaths(lab: Lab, stage: Stage): Promise<Diagnostic[]> {
  const { scenario, template } = stage;
  const findIn = (baseline: Baseline): Diagnostic[] =>
    scenario.checks.flatMap((check, index) => {
      if (check.type !== 'file-unchanged' || isInBaseline(check.path, baseline)) return [];
      const message = `"${check.path}" is not among the files that a trial of ${scenario.name} starts with`;
      const next = suggest(check.path, [...baseline.tree.keys()]) ?? 'To forbid a new file, use file-absent.';
      return error('path-not-in-baseline', message, { at: scenario.locate(['checks', index, 'path']), next });
    });
  const missing = findIn(template.baseline);
  if (missing.length === 0 || !scenario.task.setup?.length) return missing;
  return withSandbox(lab, stage, ({ baseline }) => findIn(baseline)).catch((thrown) => {
    // Each trial will report it.
    if (thrown instanceof SetupFailure) return [];
    throw thrown;
  });
}
