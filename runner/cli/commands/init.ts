import { mkdirSync, realpathSync } from 'node:fs';
import { Resolver } from '../../atlante/sources/resolver.ts';
import { adviseStart } from '../../authoring/advice.ts';
import { writeFiles } from '../../authoring/layout.ts';
import { type InitPlan, planInit } from '../../authoring/plan.ts';
import { surveyProject } from '../../authoring/survey.ts';
import { error, InputError, throwIfErrors } from '../../common/diagnostic.ts';
import { formatList, plural } from '../../common/units.ts';
import { findRealPath, inspect } from '../../disk/disk.ts';
import { listInstalledHosts } from '../../hosts/find-installed.ts';
import { checkHostName } from '../../project/host.ts';
import { inspectProject } from '../../project/load.ts';
import type { Project } from '../../project/types.ts';
import { findSessions } from '../../sessions/find.ts';
import { sweepProject } from '../../store/sweep.ts';
import { whileChanging } from '../locks.ts';
import { formatTable, type Line, print, printDiagnostics, shortenPath, styled } from '../terminal.ts';

export async function run(path = '.', flags: { host?: string }): Promise<number> {
  const real = findRealPath(path);
  if (real && !inspect(real)?.isDirectory()) {
    throw new InputError(error('init-blocked', `${path} is not a folder.`, { next: "Name the project's folder." }));
  }
  if (!real) throwIfErrors(flags.host === undefined ? [] : checkHostName(flags.host, []));
  mkdirSync(path, { recursive: true });
  const root = realpathSync.native(path);
  return whileChanging(root, () => addExample(root, flags));
}

async function addExample(root: string, flags: { host?: string }): Promise<number> {
  const { project, diagnostics } = inspectProject(new Resolver(root));
  if (flags.host !== undefined) diagnostics.push(...checkHostName(flags.host, [...project.hosts.keys()]));
  throwIfErrors(diagnostics);
  sweepProject(project);

  const installed = await listInstalledHosts();
  const survey = surveyProject(project, installed, flags.host);
  const plan = await planInit(project, survey);
  const past = (await findSessions(project.root)).sessions.length;
  const advice = await adviseStart(project);
  if (past > 0)
    advice.unshift(
      ['trialbook draft rules', 'writes rules for your instructions, in one paid session'],
      ['trialbook sessions', 'checks the rules on your past sessions, at no cost'],
    );
  writeFiles(project.root, plan.files);

  printDiagnostics([...diagnostics, ...survey.warnings, ...plan.warnings]);
  const version = installed.find(({ name }) => name === survey.host)?.version;
  const others = installed.filter(({ name }) => name !== survey.host).map(({ name }) => name);
  print(
    `host ${survey.host}${version ? ` ${version}` : ''}${others.length > 0 ? ` (also installed: ${others.join(', ')})` : ''}`,
    survey.harness.length > 0
      ? `found ${formatList(survey.harness)}`
      : "found no instructions, agents or skills for it, so trials use only the host's defaults",
    ...(past > 0 ? [`found ${plural(past, 'past session')} in this project`] : []),
    ...plan.kept.map((file) => `kept ${file}`),
    ...[...plan.files.keys()].map((file) => `created ${file}`),
    '',
    styled('bold', project.root === process.cwd() ? 'Next:' : `Next, in ${shortenPath(project.root)}:`),
    ...listNextSteps(project, plan, survey.host, advice),
  );
  return 0;
}

function listNextSteps(
  project: Project,
  plan: InitPlan,
  host: string,
  advice: [command: string, effect: string][],
): Line[] {
  const isSaved = plan.files.has('trialbook.jsonc') || project.eval.host === host;
  const evaluate = `trialbook eval${isSaved ? '' : ` --host ${host}`}${plan.hasOthers ? ` --scenario ${plan.name}` : ''}`;
  const steps = [
    ...(project.sources ? [['trialbook build', 'writes the files that the host reads']] : []),
    ...(project.hosts.has(host) ? [] : [[`${evaluate} --model scripted`, 'tests the set-up, with no account or cost']]),
    ...advice,
    [evaluate, 'runs your own model'],
    ['trialbook site --serve', 'shows the results'],
  ];
  return formatTable(steps.map(([command, effect = '']) => [`  ${command}`, styled('dim', effect)]));
}
