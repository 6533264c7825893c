import { throwIfErrors } from '../common/diagnostic.ts';
import { formatCommand, formatCost, formatPoints, plural } from '../common/units.ts';
import type { Approver } from '../experiment/evaluate.ts';
import type { Preview } from '../experiment/preview.ts';
import { previewRun } from '../experiment/preview.ts';
import type { ExperimentRequest } from '../experiment/settings.ts';
import { nameSection } from '../wording/ablation.ts';
import { describeHarness } from '../wording/arms.ts';
import { SCRIPTED_NOTICE } from '../wording/verdicts.ts';
import { describeEstimate } from './output/estimate.ts';
import { drawSelection } from './output/selection.ts';
import { formatTable, type Line, print, printDiagnostics, printJson, styled } from './terminal.ts';

/** `--dry-run`, of `eval` and `ablate`. */
export async function runPreview(request: ExperimentRequest, json?: boolean, approve?: Approver): Promise<number> {
  const { preview, diagnostics } = await previewRun(request, approve);
  if (json) printJson(preview);
  else printPreview(preview);
  throwIfErrors(diagnostics);
  printDiagnostics(diagnostics);
  return 0;
}

function printPreview(preview: Preview): void {
  const { meta, against, shard, sessions, likelySessions, margin, harness, scenarios } = preview;
  const isOpen = likelySessions !== undefined;
  const facts = [
    [meta.host, meta.hostVersion].filter(Boolean).join(' '),
    meta.requestedModel && `model ${meta.requestedModel}`,
    meta.isolated && 'isolated',
    against && `against ${against}`,
    shard && `shard ${shard.index}/${shard.count}`,
    margin && `a margin of ${formatPoints(margin)}`,
    meta.config.maxCostUsd && `a cap of ${formatCost(meta.config.maxCostUsd)}`,
    `${isOpen ? 'at most ' : ''}${plural(sessions, 'session')}, up to ${meta.config.concurrency} at once`,
  ];
  print(
    [styled('bold', 'Dry run'), ` · ${facts.filter(Boolean).join(' · ')}`],
    ...(meta.scripted ? [styled('yellow', SCRIPTED_NOTICE)] : []),
    '',
    ...(preview.selection ? [...drawSelection(preview.selection), ''] : []),
    ...formatDesign(preview),
    styled('bold', harness.files.length > 0 ? 'Harness' : 'Harness: no files'),
    ...harness.files.map((path) => `  ${path}`),
    ...harness.leftOut.map((words): Line => ['  ', styled('yellow', 'left out: '), words]),
    ...scenarios.flatMap(({ name, pack, agent, trials, commands }): Line[] => [
      '',
      [
        styled('bold', name),
        `${isOpen ? '' : ` · ${plural(trials, 'trial')}`} · ${agent ? `agent ${agent}` : 'default agent'}`,
        pack ? ` · from ${pack}` : '',
      ],
      ...commands.map(({ kind, run }) => `  ${kind}: ${formatCommand(run)}`),
      ...(commands.length === 0 ? [styled('dim', '  no setup or check commands')] : []),
    ]),
    '',
    ...(isOpen ? [describeLength(preview)] : []),
    ...describeEstimate(preview),
  );
}

function formatDesign({ arms = [], sections = [] }: Preview): Line[] {
  const rows = [
    ...arms.map((arm) => [
      `  ${arm.name}`,
      describeHarness(arm),
      arm.host,
      arm.model ?? '',
      styled('dim', plural(arm.files.length, 'file')),
    ]),
    ...sections.map((section) => [
      `  ${nameSection(section)}`,
      styled('dim', `about ${plural(section.tokens, 'token')}`),
      styled('yellow', section.unchecked ? 'no check mentions it' : ''),
    ]),
  ];
  const title =
    sections.length > 0 ? plural(sections.length, 'section') : arms.length > 1 ? 'Arms, the base first' : 'Arm';
  return rows.length > 0 ? [styled('bold', title), ...formatTable(rows), ''] : [];
}

function describeLength({ sections, sessions, likelySessions = 0 }: Preview): string {
  const likely = plural(likelySessions, 'session');
  if (likelySessions === sessions) return `It is likely to use all ${likely}, unless there is a large difference.`;
  if (sections) return `An ablation of this size usually settles in about ${likely}, and later if scenarios are flaky.`;
  return `Showing "no worse" takes ${likely} if every trial passes, and two to three times as many if 90% pass. A clear regression takes fewer.`;
}
