import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { error, InputError } from '../../common/diagnostic.ts';
import { matchesGlob } from '../../common/glob.ts';
import { isWithin, normalizePath } from '../../common/safe-path.ts';
import { decodeText } from '../../common/text.ts';
import { formatList, plural } from '../../common/units.ts';
import { findLink, inspect, listFolder } from '../../disk/disk.ts';
import { findText } from '../../document/json-node.ts';
import { createChecksFileTest } from '../../project/answers.ts';
import type { Project, Scenario } from '../../project/types.ts';
import { hasOwnHarness, isAdaptive, isVariant } from '../../schema/membership.ts';
import type { Report } from '../../schema/report.ts';
import { summarizeRun } from '../../stats/summarize.ts';
import { KEEP_BYTES } from '../../store/pack-writer.ts';
import { listSettlingSlots } from '../../store/slots.ts';
import { explainUnfinished } from '../report.ts';

export function findReportPath({ pack, root, sources, settings }: Project): string {
  const report = pack ? pack.report : findText(settings, ['eval', 'report']);
  if (report) return normalizePath(report);
  const at = { file: sources?.own.at.file ?? root };
  if (pack) {
    const next = 'Add to "eval" in atlante.jsonc: "report": "eval/report.json"';
    throw new InputError(error('no-report-path', `${pack.name} declares no eval.report`, { at, next }));
  }
  const next =
    'In a plugin or a repository of skills, add to "eval" in trialbook.jsonc: "report": "eval/report.json". A pack of Atlante has "atlante": { "format": 1 } in its package.json.';
  throw new InputError(error('not-a-pack', 'This project is not a pack', { at, next }));
}

/** Attaching replaces a report and a folder, so both must be ours, and neither may become part of the suite. */
export function checkDestination(
  { root, settings }: Project,
  path: string,
  evidence: string,
  scenarios: Scenario[],
): void {
  const refuse = (target: string, fault: string): never => {
    const details = { at: { file: join(root, target) }, next: 'Move it away, or give eval.report another path.' };
    throw new InputError(error('invalid-report-path', `${target} ${fault}`, details));
  };
  const link = findLink(root, path) ?? findLink(root, evidence);
  if (link) refuse(link, 'is a symbolic link');
  if (matchesGlob(normalizePath(findText(settings, ['eval', 'scenarios']) ?? ''), path)) {
    refuse(path, 'matches eval.scenarios, and would be read as a scenario');
  }
  if (createChecksFileTest({ settings })(path)) refuse(path, 'matches eval.checks, and would be read as checks');
  const folders = scenarios.flatMap(({ task, hidden }) => [task.fixture, hidden && relative(root, hidden)]);
  if (folders.some((folder) => typeof folder === 'string' && isWithin(folder, path))) {
    refuse(path, "is among a scenario's files, where an agent or a check would find it");
  }
  const stats = inspect(join(root, path));
  if (stats && !(stats.isFile() && /"runId"|^[\s{}]*$/.test(decodeText(readFileSync(join(root, path)))))) {
    refuse(path, 'exists, and is not a report');
  }
  const isOurs = ({ name }: { name: string }): boolean =>
    ['harness', 'trials', 'base', KEEP_BYTES[0], '.DS_Store'].includes(name);
  if (inspect(join(root, evidence))?.isFile() || !listFolder(join(root, evidence)).every(isOurs)) {
    refuse(evidence, 'holds something other than the evidence of a report');
  }
}

export function checkRun(report: Report, scenarios: Scenario[], force = false): void {
  const { runId, experiment } = report;
  const own = experiment?.arms.find((arm) => !isVariant(arm) && arm.runId !== runId);
  const summary = summarizeRun(report);
  if (summary.scenarios.length === 0) {
    throw new InputError(error('empty-run', `Run ${runId} has no scenario`, { next: 'Run: trialbook eval' }));
  }
  const omitted = scenarios.map(({ name }) => name).filter((name) => !Object.hasOwn(report.scenarios, name));
  const ungraded = summary.scenarios.filter(({ graded }) => graded === 0).map(({ name }) => name);
  const unrun = summary.skipped + summary.missing;
  const gaps = [
    explainUnfinished(report),
    omitted.length > 0 && `It leaves out ${formatList(omitted)}.`,
    unrun > 0 && `${plural(unrun, 'planned trial')} never ran.`,
    ungraded.length > 0 && `No trial of ${formatList(ungraded)} was graded.`,
  ].filter(Boolean);
  const anyway = 'To publish it anyway, add --force.';
  const objections = [
    summary.scripted &&
      error('scripted-run', `Run ${runId} used the scripted model, which says nothing about the pack`, {
        next: `Run it with a real model. ${anyway}`,
      }),
    gaps.length > 0 &&
      error('partial-run', `Run ${runId} is partial. ${gaps.join(' ')}`, { next: `Run the whole suite. ${anyway}` }),
    !hasOwnHarness(report) &&
      error('base-run', `Run ${runId} did not test the pack's own harness, whole`, {
        next: `Attach ${own?.runId ?? 'a run of trialbook eval without --arm'}. ${anyway}`,
      }),
    (isAdaptive(report) || listSettlingSlots(report).length > 0) &&
      hasOwnHarness(report) &&
      error('partial-run', `Run ${runId} chose its trials by their results, which skews its rates`, {
        next: `Run it without --until-settled or --fail-on-regression. ${anyway}`,
      }),
  ].filter((objection) => objection !== false);
  if (objections.length > 0 && !force) throw new InputError(objections);
}
