import { error, InputError } from '../../common/diagnostic.ts';
import { type Approver, evaluate } from '../../experiment/evaluate.ts';
import type { ArmOptions, EvalOptions } from '../../experiment/options.ts';
import { resolveOptions } from '../../experiment/settings.ts';
import type { StoredRun } from '../../store/runs.ts';
import { findBaseline } from '../baseline.ts';
import { keepHeapSmall } from '../heap.ts';
import { concludeRuns } from '../output/conclude.ts';
import { explainEnding } from '../output/ending.ts';
import { checkOutcomeFlags } from '../output/files.ts';
import type { OutcomeFlags } from '../output/outcome.ts';
import { concludeNothing } from '../output/selection.ts';
import { createProgress } from '../progress.ts';
import { withSignals } from '../signals.ts';
import { inform } from '../terminal.ts';

type Flags = EvalOptions & OutcomeFlags & { arm?: ArmOptions[]; dryRun?: boolean };

export function run(path: string | undefined, flags: Flags): Promise<number> {
  return withSignals(async (signal) => {
    const options = { ...flags, arms: flags.arm, path, signal };
    checkOutcomeFlags(flags);
    let baseline: StoredRun | undefined;
    const approve: Approver = (plan, location) => {
      const hasBase = (plan.experiment?.arms.length ?? 0) > 1;
      if (flags.failOnRegression && !hasBase) baseline = findBaseline(location, plan);
      if (hasBase || baseline || flags.margin === undefined) return [];
      const next = 'Add --against <ref>, two or more --arm, or --fail-on-regression.';
      throw new InputError(error('invalid-experiment', '--margin needs something to compare with', { next }));
    };
    if (flags.dryRun)
      return (await import('../preview.ts')).runPreview(await resolveOptions(options), flags.json, approve);

    const progress = await createProgress();
    keepHeapSmall();
    const evaluation = await evaluate({ ...options, onEvent: progress.onEvent }, approve).finally(progress.stop);
    const { runs, experiment, outage } = evaluation;
    const { true: sandboxes, false: others = [] } = Object.groupBy(
      evaluation.sandboxes,
      ({ arm }) => `${arm === runs.length - 1}` as const,
    );
    if (!flags.json) inform('');
    const status = await concludeRuns({
      runs,
      experiment,
      baseline,
      flags: { ...flags, path, failOnRegression: evaluation.isGated },
      sandboxes,
    });
    for (const { arm, scenario, i, path: sandbox } of others) {
      const whose = arm === 0 ? "The base's" : `Arm ${experiment?.arms[arm]?.name}'s`;
      inform(`${whose} sandbox for ${scenario} trial ${i} is kept at ${sandbox}`);
    }
    explainEnding(runs, outage, options);
    return outage ? 3 : status;
  }).catch((thrown) => concludeNothing(thrown, flags));
}
