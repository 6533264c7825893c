import { homedir } from 'node:os';
import { posix } from 'node:path';
import { collectErrors } from '../../common/collect-errors.ts';
import { type Content, withDraft } from '../../disk/draft.ts';
import { parseDocument } from '../../document/document.ts';
import { dropNulls, mergeNodes } from '../../document/json-node.ts';
import { loadScenarios } from '../../project/scenarios.ts';
import type { Project, Scenario } from '../../project/types.ts';
import { isAdaptive } from '../../schema/membership.ts';
import { listTrials, type Report } from '../../schema/report.ts';
import { checkComparable } from '../../stats/comparability.ts';
import { summarizeRun } from '../../stats/summarize.ts';
import { readEvidence } from '../../store/evidence.ts';
import { findRun } from '../../store/find.ts';
import { formatJson } from '../../store/format-json.ts';
import { KEEP_BYTES } from '../../store/pack-writer.ts';
import { createRedactor } from '../../store/redact.ts';
import type { StoredRun } from '../../store/runs.ts';
import { listSettlingSlots } from '../../store/slots.ts';
import { listOwnSecrets } from '../../trial/secrets.ts';
import { listMentions } from '../evidence-names.ts';
import { checkDestination, checkRun, findReportPath } from './guards.ts';

export interface AttachOptions {
  transcripts?: boolean;
  force?: boolean;
}

export interface Attachment {
  report: Report;
  /** The size of each file by its path in the pack, the report first. */
  written: Map<string, number>;
  /** The folder of the evidence. */
  evidence: string;
  scenarios: Scenario[];
}

/** Writes a run to the pack's `eval.report`, with its evidence in a folder beside it. */
export async function attachRun(project: Project, reference: string, options: AttachOptions): Promise<Attachment> {
  const { root } = project;
  const path = findReportPath(project);
  const run = findRun(project, reference);
  // Those who audit a pack of Atlante's do not have the author's own `eval.checks`.
  const shipped = {
    ...project,
    settings: dropNulls(mergeNodes(project.settings, parseDocument(root, '{"eval":{"checks":null}}'))),
  };
  const scenarios = (await loadScenarios(project.pack ? shipped : project)).scenarios.filter(
    (scenario) => scenario.root === root,
  );
  const name = `${posix.parse(path).name.replace(/[^\w-]+/g, '_')}.evidence`;
  const evidence = posix.join(posix.dirname(path), name);
  checkDestination(project, path, evidence, scenarios);
  checkRun(run.report, scenarios, options.force);

  const { report, files } = copyRun(run, root, name, options.transcripts);
  const baseRun = findBaseRun(project, run);
  const base = baseRun && copyRun(baseRun, root, `${name}/base`, options.transcripts);
  for (const [file, content] of base?.files ?? []) files.set(`base/${file}`, content);
  report.base = base?.report.scenarios;
  const text = formatJson(report);
  await withDraft(root, async (draft) => {
    const staged =
      files.size > 0 ? await draft.stageFolder(new Map<string, Content>([...files, [...KEEP_BYTES]])) : undefined;
    draft.commit([
      { path: evidence, staged },
      { path, staged: draft.stageFile(text) },
    ]);
  });
  const sizes = [...files].map(([file, { length }]) => [`${evidence}/${file}`, length] as const);
  return { report, evidence, scenarios, written: new Map([[path, Buffer.byteLength(text)], ...sizes]) };
}

/** The arm with no harness that ran beside it, on the same host and model. */
function findBaseRun(project: Project, { report }: StoredRun): StoredRun | undefined {
  const arm = report.experiment?.arms.find(({ harness, runId }) => harness === 'none' && runId !== report.runId);
  const base = arm && collectErrors([], () => findRun(project, arm.runId));
  const isSkewed = isAdaptive(report) || listSettlingSlots(report).length > 0;
  return base && !isSkewed && checkComparable(summarizeRun(base.report), summarizeRun(report)).comparable
    ? base
    : undefined;
}

/** Our own runs were redacted when stored. Atlante's were not, and today's environment may know more secrets. */
function copyRun(
  run: StoredRun,
  root: string,
  folder: string,
  transcripts = false,
): { report: Report; files: Map<string, Buffer> } {
  const redactor = createRedactor(listOwnSecrets(), { [homedir()]: '~', [root]: '<project>' });
  const report = redactor.record(run.report);
  for (const trial of listTrials(report)) {
    trial.sandbox = undefined;
    if (!transcripts) trial.transcript = undefined;
  }
  // The pack ships the fixtures themselves.
  for (const { fixture } of Object.values(report.scenarios)) if (fixture) fixture.copies = undefined;
  const files = new Map<string, Buffer>();
  for (const mention of listMentions(report)) {
    const content = /^(harness|trials)\//.test(mention.file) ? readEvidence(run.folder, mention) : undefined;
    const safe = content && redactor.bytes(content);
    if (safe) files.set(mention.file, safe);
    if (safe !== content && mention.state === 'whole') mention.state = 'redacted';
    mention.file = `${folder}/${mention.file}`;
  }
  return { report, files };
}
