import { formatCommand, formatNumber, plural } from '../../common/units.ts';
import type { Ablation } from '../../experiment/ablation/ablate.ts';
import { ablate } from '../../experiment/ablation/ablate.ts';
import { spellFolder } from '../../experiment/arms/specs.ts';
import type { AblationOptions } from '../../experiment/options.ts';
import { ablation as policy } from '../../experiment/policies/kinds/ablation.ts';
import { resolveOptions } from '../../experiment/settings.ts';
import { spellArm } from '../../schema/membership.ts';
import { DEFAULT_MARGIN } from '../../stats/experiments/default-margin.ts';
import { countLeastSessions } from '../../stats/sequential/arm-evidence.ts';
import { countTokensOf, isKept } from '../../wording/ablation.ts';
import { keepHeapSmall } from '../heap.ts';
import { concludeAblation } from '../output/conclude-ablation.ts';
import { explainEnding } from '../output/ending.ts';
import { checkOutcomeFlags } from '../output/files.ts';
import type { OutcomeFlags } from '../output/outcome.ts';
import { concludeNothing } from '../output/selection.ts';
import { createProgress } from '../progress.ts';
import { withSignals } from '../signals.ts';
import type { Line } from '../terminal.ts';
import { inform, print } from '../terminal.ts';

type Flags = AblationOptions & OutcomeFlags & { dryRun?: boolean };

/** Failing trials are what an ablation is made of, so without its gate it exits 0 whatever it finds. */
export function run(path: string | undefined, flags: Flags): Promise<number> {
  return withSignals(async (signal) => {
    const options = { ...flags, path, signal };
    checkOutcomeFlags(flags);
    if (flags.dryRun)
      return (await import('../preview.ts')).runPreview(await resolveOptions(options, policy), flags.json);

    const progress = await createProgress();
    keepHeapSmall();
    const ablation = await ablate({ ...options, onEvent: progress.onEvent }).finally(progress.stop);
    const { run: stored, result, outage, sandboxes } = ablation;
    if (!flags.json) inform('');
    const status = concludeAblation(stored, result, flags, sandboxes);
    if (flags.write !== undefined) (flags.json ? inform : print)('', ...describeWriting(ablation, options));
    explainEnding([stored], outage, options);
    const isUnwritten = flags.write !== undefined && !ablation.written;
    return result.stoppedBecause === 'outage' ? 3 : status || (isUnwritten ? 3 : 0);
  }).catch((thrown) => concludeNothing(thrown, flags));
}

function describeWriting({ run: { report }, result, written }: Ablation, options: Flags): Line[] {
  if (!written) {
    const reason =
      result.stoppedBecause === 'settled'
        ? 'no scenario ever passed, so none could show that a section is needed.'
        : 'the ablation is not settled. Add --write again when you resume it.';
    return [`Nothing was written to ${options.write}, because ${reason}`];
  }
  const { path, host, model, tag = [], isolate } = options;
  const kept = result.sections.filter(isKept);
  const folder = spellFolder(process.cwd(), written);
  const cap = 4 * countLeastSessions(result.scenarios, { margin: DEFAULT_MARGIN, candidates: 1 });
  const isResumed = options.resume !== undefined;
  const flags = Object.entries({
    '--host': isResumed ? report.meta.host : host,
    '--model': isResumed ? report.meta.requestedModel : model,
    '--max-sessions': String(cap),
    '--max-cost': report.meta.config.maxCostUsd?.toString(),
  }).flatMap(([flag, value]) => (value === undefined ? [] : [flag, value]));
  const arms = ['--arm', 'name=full', '--arm', spellArm({ name: 'trimmed', harness: folder })];
  // A resumed ablation does not store how its scenarios were chosen, only which they are.
  const names = options.scenario ?? (isResumed || options.failed || options.rule ? Object.keys(report.scenarios) : []);
  const chosen = [...names.flatMap((name) => ['--scenario', name]), ...tag.flatMap((name) => ['--tag', name])];
  const confinement = isolate === false ? ['--no-isolate'] : report.meta.isolated ? ['--isolate'] : [];
  return [
    `Wrote ${folder} with ${kept.length} of ${plural(result.sections.length, 'section')}: about ${formatNumber(countTokensOf(kept))} of ${plural(countTokensOf(result.sections), 'token')}. Test it before you use it:`,
    `  ${formatCommand(['trialbook', 'eval', ...(path ? [path] : []), '--until-settled', ...arms, ...flags, ...chosen, ...confinement])}`,
    ...(folder.startsWith('./') ? ['Then move or remove the folder, or a host may read it as more instructions.'] : []),
  ];
}
