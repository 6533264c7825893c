import { formatCommand, formatCost, formatDuration, formatList, plural } from '../common/units.ts';
import type { Preview } from '../experiment/preview.ts';
import { SCRIPTED_NOTICE } from '../schema/verdict-words.ts';
import { type Line, print, styled } from './terminal.ts';

/** The result of `eval --dry-run`. */
export function printPreview(preview: Preview): void {
  const { meta, against, shard, sessions, harness, scenarios } = preview;
  const facts = [
    [meta.host, meta.hostVersion].filter(Boolean).join(' '),
    meta.requestedModel && `model ${meta.requestedModel}`,
    against && `against ${against}`,
    shard && `shard ${shard.index}/${shard.count}`,
    `${plural(sessions, 'session')}, up to ${meta.config.concurrency} at once`,
  ];
  print(
    [styled('bold', 'Dry run'), ` · ${facts.filter(Boolean).join(' · ')}`],
    ...(meta.scripted ? [styled('yellow', SCRIPTED_NOTICE)] : []),
    '',
    styled('bold', harness.files.length > 0 ? 'Harness' : 'Harness: no files'),
    ...harness.files.map((path) => `  ${path}`),
    ...harness.leftOut.map((words): Line => ['  ', styled('yellow', 'left out: '), words]),
    ...scenarios.flatMap(({ name, pack, agent, trials, commands }): Line[] => [
      '',
      [
        styled('bold', name),
        ` · ${plural(trials, 'trial')} · ${agent ? `agent ${agent}` : 'default agent'}`,
        pack ? ` · from ${pack}` : '',
      ],
      ...commands.map(({ kind, run }) => `  ${kind}: ${formatCommand(run)}`),
      ...(commands.length === 0 ? [styled('dim', '  no setup or check commands')] : []),
    ]),
    '',
    describeEstimate(preview),
  );
}

function describeEstimate({ estimate }: Preview): string {
  if (!estimate) return 'No estimate of cost or time: no earlier run has these scenarios on this host and model.';
  const { costUsd, durationMs, trials, guessed } = estimate;
  const cost = costUsd === undefined ? 'cost unknown' : `about ${formatCost(costUsd)}`;
  const guess = guessed.length > 0 ? ` For ${formatList(guessed)}, the mean of the others stands in.` : '';
  return `Estimate: ${cost}, about ${formatDuration(durationMs)}, from ${plural(trials, 'earlier trial')}.${guess}`;
}
