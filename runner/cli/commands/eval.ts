import { error, throwIfErrors, warning } from '../../common/diagnostic.ts';
import { formatCommand } from '../../common/units.ts';
import { type Approver, type Evaluation, evaluate } from '../../experiment/evaluate.ts';
import type { EvalOptions } from '../../experiment/options.ts';
import { adviseOnFault } from '../../stats/describe-trial.ts';
import type { StoredRun } from '../../store/runs.ts';
import {
  checkOutcomeFlags,
  concludeRun,
  findBaseline,
  type OutcomeFlags,
  warnOfBlindGate,
} from '../output/conclude.ts';
import { createProgress } from '../progress.ts';
import { withSignals } from '../signals.ts';
import { inform, printDiagnostics, printJson, shortenPath } from '../terminal.ts';

type Flags = EvalOptions & OutcomeFlags & { dryRun?: boolean };

export function run(path: string | undefined, flags: Flags): Promise<number> {
  return withSignals(async (signal) => {
    const options = { ...flags, path, signal };
    checkOutcomeFlags(flags);
    let baseline: StoredRun | undefined;
    const approve: Approver = (plan, location) => {
      if (!flags.failOnRegression) return [];
      baseline = plan.pair ? undefined : findBaseline(location, plan);
      return warnOfBlindGate(plan, baseline);
    };
    if (flags.dryRun) return preview(options, approve);
    const progress = await createProgress();
    const evaluation = await evaluate({ ...options, onEvent: progress.onEvent }, approve).finally(progress.stop);
    const { run: stored, base = baseline, outage } = evaluation;
    const sandboxes = evaluation.sandboxes.filter(({ role }) => role !== 'base');
    if (!flags.json) inform('');
    const status = await concludeRun({ run: stored, base, flags, sandboxes });
    explainEnding(evaluation, options);
    return outage ? 3 : status;
  });
}

async function preview(options: Flags, approve: Approver): Promise<number> {
  const [{ previewRun }, { printPreview }] = await Promise.all([
    import('../../experiment/preview.ts'),
    import('../preview.ts'),
  ]);
  const { preview: result, diagnostics } = await previewRun(options, approve);
  if (options.json) printJson(result);
  else printPreview(result);
  throwIfErrors(diagnostics);
  printDiagnostics(diagnostics);
  return 0;
}

function explainEnding(
  { run: { folder, report }, outage, sandboxes }: Evaluation,
  { path, out, maxCost }: Flags,
): void {
  for (const { role, scenario, i, path: sandbox } of sandboxes) {
    if (role === 'base') inform(`The base's sandbox for ${scenario} trial ${i} is kept at ${sandbox}`);
  }
  const trials = Object.values(report.scenarios).flatMap((scenario) => scenario.trials);
  const cap = maxCost ?? report.meta.config.maxCostUsd;
  if (
    cap !== undefined &&
    !report.meta.scripted &&
    trials.some(({ budgetUnmonitored, tokens, cost }) => (budgetUnmonitored || tokens) && !cost)
  ) {
    printDiagnostics([
      warning('cost-unmonitored', 'The host reported no cost for some trials, so the cost cap did not count them'),
    ]);
  }
  const resume = formatCommand([
    'trialbook',
    'eval',
    ...(path ? [path] : []),
    '--resume',
    out ? shortenPath(folder) : report.runId,
  ]);
  if (outage) {
    const next = `${adviseOnFault(outage.fault ?? 'host')} Then: ${resume}`;
    printDiagnostics([error('eval-run-failed', `The run stopped because ${report.stopReason}`, { next })]);
  } else if (report.status === 'interrupted') {
    inform(`Interrupted. Finished trials are stored; to run the rest: ${resume}`);
  }
}
