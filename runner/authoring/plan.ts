import { join, posix, relative } from 'node:path';
import type { Diagnostic } from '../common/diagnostic.ts';
import { isWithin } from '../common/safe-path.ts';
import { inspect } from '../disk/disk.ts';
import { findText } from '../document/json-node.ts';
import { CONFIG_NAMES } from '../project/load.ts';
import { listReadableScenarios } from '../project/scenarios.ts';
import type { Project, Scenario } from '../project/types.ts';
import { EXAMPLE_NAME, formatConfig, listExampleFiles } from './example.ts';
import { Layout } from './layout.ts';
import type { Survey } from './survey.ts';

export interface InitPlan {
  /** None of these exists yet. */
  files: Map<string, string>;
  /** What would have been written, had it not been there. */
  kept: string[];
  /** The example's name, and whether the project has other scenarios. */
  name: string;
  hasOthers: boolean;
  warnings: Diagnostic[];
}

/** Decides what `init` adds. Whatever is there already, the example moves out of its way. */
export async function planInit(project: Project, survey: Survey): Promise<InitPlan> {
  const { root, settings } = project;
  const layout = new Layout(project);
  const { home } = layout;
  const isFree = (path: string): boolean => layout.isUsable(posix.dirname(path)) && !inspect(join(root, path));
  const glob = findText(settings, ['eval', 'scenarios']);
  const scenarios = await listReadableScenarios(project);
  const plan: InitPlan = { files: new Map(), kept: [], name: EXAMPLE_NAME, hasOthers: false, warnings: [] };
  const config = CONFIG_NAMES.find((name) => inspect(join(root, name)));

  for (let n = 1; plan.files.size + plan.kept.length === 0; n++) {
    const name = n === 1 ? EXAMPLE_NAME : `${EXAMPLE_NAME}-${n}`;
    const { file, stem } = layout.placeScenario(name);
    const fixture = placeFixture(`${home}/fixtures/${name}`, `${home}/${name}-fixture`, scenarios);
    const earlier = scenarios.find((scenario) => scenario.name === name);
    plan.name = name;
    if (earlier || inspect(join(root, file))) plan.kept.push(earlier ? relative(root, earlier.file) : file);
    else if ([fixture, `${stem}.samples`, `${stem}.hidden`].every(isFree)) {
      const schema = layout.pointToSchema(file, 'scenario.json');
      plan.files = listExampleFiles({ name, file, fixture, schema, agent: survey.agent });
      if (config || glob) plan.warnings.push(...layout.checkSelected(name, 'example-not-selected'));
    }
  }
  plan.hasOthers = scenarios.some(({ name }) => name !== plan.name);

  if (config) plan.kept.unshift(config);
  else {
    const host = survey.host === project.eval.host ? undefined : survey.host;
    const text = formatConfig(layout.pointToSchema('trialbook.jsonc', 'trialbook.json'), {
      host,
      scenarios: glob ? undefined : layout.usualGlob,
    });
    plan.files.set('trialbook.jsonc', text);
  }
  // Runs can be large and can quote private code, so they stay out of git until the user moves `content`.
  if (!inspect(join(root, '.trialbook'))) plan.files.set('.trialbook/.gitignore', '*\n');
  return plan;
}

/** A new folder inside another scenario's fixture would change that scenario. */
function placeFixture(usual: string, other: string, scenarios: Scenario[]): string {
  const isTaken = scenarios.some(({ task: { fixture } }) => typeof fixture === 'string' && isWithin(fixture, usual));
  return isTaken ? other : usual;
}
