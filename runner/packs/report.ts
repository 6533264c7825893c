import { join, posix } from 'node:path';
import { clip } from '../common/text.ts';
import { plural } from '../common/units.ts';
import type { PackFile, Snapshot } from '../schema/packs/snapshot.ts';
import { isFinished, listTrials, type Report } from '../schema/report.ts';
import { FORMAT_VERSION } from '../schema/trial.ts';
import { tryReading } from '../store/packs.ts';
import { readStored } from '../store/read-json.ts';
import { storedReportSchema } from '../store/versions/pairs.ts';
import { listMentions, listTrialMentions, listTrialsWithBase } from './evidence-names.ts';
import { PACK_LIMITS } from './limits.ts';

export interface PackReport {
  about: Snapshot['report'];
  /** Its evidence is named as the snapshot stores it. */
  report?: Report;
  notes: string[];
  /** What its evidence shows against it. */
  faults?: string[];
}

/** Reads the report at `path` of the pack in `folder`, or says why there is none to show. */
export function readPackReport(folder: string, path: string | undefined, files: PackFile[]): PackReport {
  const lack = (state: Snapshot['report']['state'], explanation: string): PackReport => ({
    about: { state, path, explanation },
    notes: [],
  });
  if (path === undefined) return lack('undeclared', 'The pack declares no eval.report.');
  const stored = new Map(files.map((file) => [file.path, file.file]));
  if (!stored.has(path)) return lack('missing', `The pack declares a report at ${path}, and does not ship it.`);
  const { value: report, problem } = tryReading(() =>
    readStored(join(folder, path), storedReportSchema, FORMAT_VERSION),
  );
  if (!report) {
    const line = problem?.at?.line ? `, line ${problem.at.line}` : '';
    return lack('malformed', `The report cannot be read (${path}${line}). ${problem?.message}.`);
  }
  const scenarios = Object.values(report.scenarios);
  const trials = listTrials(report);
  if (scenarios.length === 0) return lack('malformed', `The report (${path}) has no scenario.`);
  if (Math.max(trials.length, scenarios.length) > PACK_LIMITS.reportedTrials) {
    return lack('malformed', `The report (${path}) has more than ${plural(PACK_LIMITS.reportedTrials, 'trial')}.`);
  }
  // Deleting the one flag must not pass a scripted run off as a model's.
  const models = [report.meta.model, report.meta.requestedModel ?? ''];
  if (models.some((model) => /^scripted(\/|$)/.test(model)) || trials.some(({ sample }) => sample)) {
    report.meta.scripted = true;
  }

  const faults = checkEvidence(report, posix.dirname(path), [...stored.keys()]);
  const absent = new Set<string>();
  for (const mention of listMentions(report)) {
    const file = stored.get(posix.join(posix.dirname(path), mention.file));
    if (!file) absent.add(mention.file);
    mention.file = file ?? 'files/absent';
  }
  const explanation = explainUnfinished(report);
  return {
    about: { state: explanation ? 'unfinished' : 'finished', path, explanation },
    report,
    faults,
    notes: absent.size > 0 ? [`The report names ${plural(absent.size, 'file')} of evidence that the pack lacks.`] : [],
  };
}

/** Each trial's evidence lies in a folder of its own, which gives away a trial that was copied or dropped. */
function checkEvidence(report: Report, folder: string, shipped: string[]): string[] {
  const findHome = (path: string): string[] =>
    /^.*\.evidence\/(base\/)?trials\/[^/]+\/[^/]+\//.exec(path)?.slice(0, 1) ?? [];
  const homes = listTrialsWithBase(report).flatMap((trial) => [
    ...new Set(listTrialMentions(trial).flatMap(({ file }) => findHome(posix.join(folder, file)))),
  ]);
  const used = new Set(homes);
  const [root] = homes[0]?.split('.evidence/') ?? [];
  const unused = new Set(
    shipped
      .filter((path) => path.startsWith(`${root}.evidence/`))
      .flatMap(findHome)
      .filter((home) => !used.has(home)),
  );
  return [
    ...(used.size < homes.length
      ? [`${plural(homes.length - used.size, 'trial has', 'trials have')} the evidence of another.`]
      : []),
    ...(unused.size > 0
      ? [`The pack ships the evidence of ${plural(unused.size, 'trial')} that the report leaves out.`]
      : []),
  ];
}

export function explainUnfinished(report: Report): string | undefined {
  const { status, stopReason = 'no reason was recorded', shard } = report;
  if (status === 'stopped') return `An outage stopped the run: ${clip(stopReason, 200).replace(/\.$/, '')}.`;
  if (!isFinished(report)) return status === 'running' ? 'The run had not ended.' : 'The run was interrupted.';
  return shard && shard.count > 1 ? `The run is shard ${shard.index} of ${shard.count}.` : undefined;
}
