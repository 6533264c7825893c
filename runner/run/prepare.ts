import { resolve } from 'node:path';
import { listNeeds } from '../checks/needs.ts';
import { findMissingProgram } from '../checks/programs.ts';
import { checkAgents } from '../harness/agents.ts';
import { checkBaselines } from '../harness/baseline.ts';
import { loadHarness } from '../harness/load.ts';
import { findTraps } from '../harness/traps.ts';
import type { Host } from '../hosts/host.ts';
import { openHost } from '../hosts/open.ts';
import { isScripted } from '../hosts/scripted/name.ts';
import { dropRepeats } from '../project/attempt.ts';
import { loadProject } from '../project/load.ts';
import { loadScenarios } from '../project/scenarios.ts';
import type { Project, Sample, Scenario } from '../project/types.ts';
import { readProjectState } from '../sandbox/commit.ts';
import { type Diagnostic, throwIfErrors, warning } from '../schema/diagnostic.ts';
import type { Plan } from '../schema/plan.ts';
import { isWithin } from '../schema/safe-path.ts';
import { runsFolder, type Shelf } from '../store/runs.ts';
import { loadOpponent, type Opponent, warnIfSame } from './against.ts';
import { type Lab, openLab } from './lab.ts';
import { type Material, readMaterials } from './material.ts';
import type { EvalOptions } from './options.ts';
import { findResumed, type Resumed } from './resume.ts';
import { pickSamples } from './scripts.ts';
import { resolveSettings, type Settings } from './settings.ts';

/** Everything that a run needs and that can be checked without starting a program of the user's. */
export interface Preparation {
  project: Project;
  shelf: Shelf;
  settings: Settings;
  lab: Lab;
  materials: Material[];
  /** The working tree's harness. */
  own: Required<Pick<Opponent, 'loaded'>> & Pick<Plan['meta'], 'commit' | 'dirty'>;
  opponent?: Opponent;
  resumed?: Resumed;
  /** For the scripted model, by scenario. */
  samples?: Map<string, Sample[]>;
  warnings: Diagnostic[];
}

/** Refuses every mistake in the input before any host starts. The caller closes the lab. */
export async function prepareRun(options: EvalOptions): Promise<Preparation> {
  const project = await loadProject(options.path);
  const shelf: Shelf = { root: project.root, content: project.content, runs: options.out && resolve(options.out) };
  const resumed = options.resume === undefined ? undefined : findResumed(shelf, options.resume);
  const settings = resolveSettings(project, options, resumed?.candidate.plan);
  const { host, model = '', against, isolate } = settings;
  const stored = [project.content, runsFolder(shelf)];
  const state = readProjectState(
    project.root,
    stored.filter((path) => path !== project.root && isWithin(project.root, path)),
  );

  const { scenarios, warnings } = await loadScenarios(project, settings.scenario);
  const loaded = await loadHarness(project, host.name);
  const diagnostics = [
    ...project.warnings,
    ...warnings,
    ...loaded.warnings,
    ...checkAgents(scenarios, loaded, host.name),
    ...checkBaselines(project, scenarios, loaded, host.name),
    ...warnOfMissingPrograms(scenarios),
    ...findTraps(scenarios, loaded.harness.files, host.name),
  ];
  throwIfErrors(diagnostics);
  // A command host refuses the scripted model in words of its own.
  const scripted = isScripted(model) && !host.command ? pickSamples(model, scenarios) : undefined;

  const hidden = [...stored, ...scenarios.map(({ root }) => root)];
  const lab = await openLab({ root: project.root, isolate, hidden, signal: options.signal });
  try {
    const pinned = resumed?.base?.plan.meta.commit;
    const opponent =
      against === undefined
        ? undefined
        : await loadOpponent(lab.workspace, project, host.name, { ref: against, pinned, own: loaded });
    const earlier = resumed?.candidate.plan.scenarios;
    const materials = await readMaterials(lab.workspace, project, scenarios, host.name, earlier);
    // They are stored with the run, since they bear on what its result means.
    const caveats = dropRepeats([...(opponent?.warnings ?? []), ...materials.flatMap(({ warnings }) => warnings)]);
    return {
      ...{ project, shelf, settings, lab, resumed, opponent, samples: scripted?.picked },
      materials,
      own: { loaded: { ...loaded, warnings: [...loaded.warnings, ...caveats] }, ...(await state) },
      warnings: [...diagnostics, ...caveats, ...(scripted?.warnings ?? []), ...warnIfSame(loaded, opponent)],
    };
  } catch (thrown) {
    lab.close();
    throw thrown;
  }
}

/** Checks the host's version, sign-in and model. From here on its credentials are redacted. */
export async function connectHost({ project, settings, lab, materials }: Preparation): Promise<Host> {
  const host = await openHost({
    ...settings.host,
    root: project.root,
    model: settings.model,
    namesAgent: materials.some(({ scenario }) => scenario.task.agent !== undefined),
    env: project.eval.env,
    scratch: lab.workspace.createFolder(),
    signal: lab.signal,
  });
  lab.secrets = host.secrets;
  return host;
}

function warnOfMissingPrograms(scenarios: Scenario[]): Diagnostic[] {
  return scenarios.flatMap(({ name, checks, locate }) =>
    checks.flatMap((check, index) => {
      const program = findMissingProgram(listNeeds(check).command);
      if (!program) return [];
      const message = `A check of ${name} runs "${program}", which is not on PATH`;
      const next =
        'Install it, or give its path. If it is still missing after the first trial, the others are skipped.';
      return warning('program-not-found', message, { at: locate(['checks', index]), next });
    }),
  );
}
