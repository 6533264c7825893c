import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { isInBaseline } from '../checks/file-unchanged.ts';
import { runProcess } from '../process/run.ts';
import { type Baseline, saveBaseline } from '../sandbox/baseline.ts';
import { claimFolder } from '../sandbox/overlay.ts';
import { removePath } from '../sandbox/remove.ts';
import { commitEverything } from '../sandbox/repository.ts';
import { createTemplate, type Template } from '../sandbox/template.ts';
import { formatCommand, formatDuration } from '../schema/describe/units.ts';
import { type Diagnostic, error, suggest } from '../schema/diagnostic.ts';
import type { FileContent } from '../schema/files.ts';
import { LIMITS } from '../schema/limits.ts';
import { SETUP_TIMEOUT_MS } from '../schema/scenario.ts';
import type { Lab } from './lab.ts';
import type { Material } from './material.ts';

/** A scenario with one harness, ready to give sandboxes. */
export interface Stage extends Material {
  template: Template;
  /** The harness is the other one of `--against`, and may lack files that the checks name. */
  isBase: boolean;
}

export interface Sandbox {
  /** Holds the sandbox, and beside it the homes of the host, setup and checks. */
  parent: string;
  folder: string;
  baseline: Baseline;
}

export class SetupFailure extends Error {}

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
  const stages: Stage[] = [];
  for (const material of materials) {
    const { fixture, scenario } = material;
    const plain = !scenario.task.setup?.length;
    const key = JSON.stringify([fixture.fingerprint, fixture.emptyFolders, plain]);
    const template = templates.get(key) ?? (await createTemplate(lab.workspace, fixture, harness, plain));
    templates.set(key, template);
    stages.push({ ...material, template, isBase });
  }
  return stages;
}

/** Fills `parent` with a sandbox as the agent will find it. */
export async function openSandbox(lab: Lab, { scenario, template }: Stage, parent: string): Promise<Sandbox> {
  const folder = join(parent, 'project');
  template.copyTo(folder);
  const { setup = [] } = scenario.task;
  if (setup.length === 0) return { parent, folder, baseline: template.baseline };

  const home = join(parent, 'setup');
  mkdirSync(home);
  const result = await runProcess({
    argv: setup,
    cwd: folder,
    env: lab.createEnvironment('setup', home),
    timeoutMs: SETUP_TIMEOUT_MS,
    maxOutputBytes: LIMITS.storedFileBytes,
    signal: lab.signal,
    confinement: lab.confine([folder, home], true),
  });
  if (result.exitCode !== 0 || result.timedOut) {
    const ending = result.timedOut
      ? `ran for more than ${formatDuration(SETUP_TIMEOUT_MS)}`
      : `exited ${result.exitCode ?? 'on a signal'}`;
    const output = lab
      .createRedactor(folder)
      .text(`${result.stdout}\n${result.stderr}`)
      .trim()
      .slice(-1000)
      .toWellFormed();
    throw new SetupFailure(result.startError ?? `${formatCommand(setup)} ${ending}${output && `: ${output}`}`);
  }
  claimFolder(folder);
  await commitEverything(folder, lab.confine([folder], false));
  return { parent, folder, baseline: saveBaseline(folder, template.baseline, template.blobs) };
}

/** Lends a sandbox that is removed afterwards. */
export async function withSandbox<Result>(
  lab: Lab,
  stage: Stage,
  use: (sandbox: Sandbox) => Promise<Result> | Result,
): Promise<Result> {
  const parent = lab.workspace.createFolder(stage.scenario.name);
  try {
    return await use(await openSandbox(lab, stage, parent));
  } finally {
    removePath(parent);
  }
}

/** Refuses each `file-unchanged` that could never fail. Setup is tried first if it might make the file. */
export async function checkUnchangedPaths(lab: Lab, stage: Stage): Promise<Diagnostic[]> {
  const { scenario, template } = stage;
  const findIn = ({ tree }: Baseline): Diagnostic[] =>
    scenario.checks.flatMap((check, index) => {
      if (check.type !== 'file-unchanged' || isInBaseline(check.path, tree)) return [];
      const message = `"${check.path}" is not among the files that a trial of ${scenario.name} starts with`;
      const next = suggest(check.path, [...tree.keys()]) ?? 'To forbid a new file, use file-absent.';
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
