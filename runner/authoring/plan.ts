import { dirname, join, posix, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { listAncestors } from '../atlante/sources/packages.ts';
import { type Diagnostic, error, InputError, warning } from '../common/diagnostic.ts';
import { findLink, inspect, listPrefixes } from '../common/disk.ts';
import { isGlob, matchesGlob } from '../common/glob.ts';
import { findText, locate } from '../common/json-node.ts';
import { findPathFault, isWithin, normalizePath } from '../common/safe-path.ts';
import { PACKAGE_ROOT } from '../common/version.ts';
import { CONFIG_NAMES } from '../project/load.ts';
import { readSuites } from '../project/scenarios.ts';
import { listSuites } from '../project/suites.ts';
import type { Project, Scenario } from '../project/types.ts';
import { EXAMPLE_NAME, formatConfig, listExampleFiles } from './example.ts';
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
  const isUsable = (folder: string): boolean =>
    !findLink(root, folder) && !listPrefixes(folder).some((path) => inspect(join(root, path))?.isDirectory() === false);
  const isFree = (path: string): boolean => isUsable(posix.dirname(path)) && !inspect(join(root, path));
  const home = ['eval', 'evals', 'trials'].find(
    (name) => isUsable(`${name}/scenarios`) && isUsable(`${name}/fixtures`),
  );
  if (!home)
    throw new InputError(
      error('init-blocked', 'None of eval/, evals/ and trials/ can hold the example.', {
        next: 'Move one of them away.',
      }),
    );

  const ownGlob = `${home}/scenarios/*.eval.json*`;
  const glob = findText(settings, ['eval', 'scenarios']);
  const scenarios = await readSuites(listSuites(project, []), [], project.content);
  const plan: InitPlan = { files: new Map(), kept: [], name: EXAMPLE_NAME, hasOthers: false, warnings: [] };
  const config = CONFIG_NAMES.find((name) => inspect(join(root, name)));

  for (let n = 1; plan.files.size + plan.kept.length === 0; n++) {
    const name = n === 1 ? EXAMPLE_NAME : `${EXAMPLE_NAME}-${n}`;
    const matched = placeScenario(glob ?? ownGlob, name, isUsable);
    const file = matched ?? `${home}/scenarios/${name}.eval.json`;
    const fixture = placeFixture(`${home}/fixtures/${name}`, `${home}/${name}-fixture`, scenarios);
    const stem = file.replace(/(\.eval)?\.jsonc?$/, '');
    const earlier = scenarios.find((scenario) => scenario.name === name);
    plan.name = name;
    if (earlier || inspect(join(root, file))) plan.kept.push(earlier ? relative(root, earlier.file) : file);
    else if ([fixture, `${stem}.samples`, `${stem}.hidden`].every(isFree)) {
      const schema = pointToSchema(dirname(join(root, file)), 'scenario.json');
      plan.files = listExampleFiles({ name, file, fixture, schema, agent: survey.agent });
      if (!matched || (config && !glob)) plan.warnings.push(describeUnmatched(project, file, ownGlob));
    }
  }
  plan.hasOthers = scenarios.some(({ name }) => name !== plan.name);

  if (config) plan.kept.unshift(config);
  else {
    const host = survey.host === project.eval.host ? undefined : survey.host;
    const text = formatConfig(pointToSchema(root, 'trialbook.json'), { host, scenarios: glob ? undefined : ownGlob });
    plan.files.set('trialbook.jsonc', text);
  }
  // Runs can be large and can quote private code, so they stay out of git until the user moves `content`.
  if (!inspect(join(root, '.trialbook'))) plan.files.set('.trialbook/.gitignore', '*\n');
  return plan;
}

/** A path for a new scenario that the project's glob matches, if there is a plain one. */
function placeScenario(typed: string, name: string, isUsable: (folder: string) => boolean): string | undefined {
  if (findPathFault(typed)) return undefined;
  const glob = normalizePath(typed);
  const segments = glob.split('/');
  const folder = segments.slice(0, Math.max(0, segments.findIndex(isGlob))).join('/');
  const paths = ['eval/scenarios', folder].flatMap((place) =>
    ['json', 'jsonc'].map((extension) => posix.join(place, `${name}.eval.${extension}`)),
  );
  return paths.find((path) => matchesGlob(glob, path) && isUsable(posix.dirname(path)));
}

/** A new folder inside another scenario's fixture would change that scenario. */
function placeFixture(usual: string, other: string, scenarios: Scenario[]): string {
  const isTaken = scenarios.some(({ task: { fixture } }) => typeof fixture === 'string' && isWithin(fixture, usual));
  return isTaken ? other : usual;
}

/** Through the project's own node_modules if Trialbook is there, since that path holds on every machine. */
function pointToSchema(from: string, name: string): string {
  const installed = listAncestors(from)
    .map((folder) => join(folder, 'node_modules/trialbook/public/schema', name))
    .find((file) => inspect(file));
  if (!installed) return pathToFileURL(join(PACKAGE_ROOT, 'public/schema', name)).href;
  return relative(from, installed).replace(/^(?!\.\.\/)/, './');
}

function describeUnmatched({ settings }: Project, file: string, glob: string): Diagnostic {
  const details = { at: locate(settings, ['eval', 'scenarios']), next: `To run it, set eval.scenarios to "${glob}".` };
  return warning('example-not-selected', `The configuration was kept, and it does not select ${file}.`, details);
}
