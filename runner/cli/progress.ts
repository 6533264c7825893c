import { LIMITS } from '../common/limits.ts';
import { clip } from '../common/text.ts';
import { formatCost, formatDuration, formatList, formatNumber, plural } from '../common/units.ts';
import type { EvalEvent } from '../experiment/options.ts';
import { LARGE_RUN } from '../experiment/options.ts';
import type { Job, Standing } from '../experiment/policies/policy.ts';
import { findHost } from '../hosts/registry.ts';
import { findAgainst, isAblation, isAdaptive } from '../schema/membership.ts';
import type { Plan } from '../schema/plan.ts';
import { isGraded, type Trial } from '../schema/trial.ts';
import { listReasons } from '../wording/trial.ts';
import { SCRIPTED_NOTICE } from '../wording/verdicts.ts';
import { describeEstimate } from './output/estimate.ts';
import { drawSelection } from './output/selection.ts';
import { formatEvidence } from './progress-evidence.ts';
import { createLiveArea } from './progress-live.ts';
import { inform, type Line, printDiagnostics, styled } from './terminal.ts';

export interface Progress {
  onEvent(event: EvalEvent): void;
  stop(): void;
}

const MOST_SHOWN = 8;

/** A line for each trial that ends, on stderr. In a terminal, the trials in flight are shown below those lines. */
export async function createProgress(): Promise<Progress> {
  const running = new Map<Job, { since: number; tokens?: number; step?: string }>();
  const counts = { total: 0, ended: 0, passed: 0, cost: 0 };
  const started = Date.now();
  let plan: Plan | undefined;
  let standings: Standing[] = [];
  const nameJob = ({ scenario, i, role, arm }: Job): string =>
    `${scenario}${role ? ` (${plan?.experiment?.arms[arm]?.name ?? role})` : ''} trial ${i}`;
  const live = await createLiveArea(() => [
    ...[...running].slice(0, MOST_SHOWN).map(([job, { since, tokens, step }]) => {
      const figures = [formatSeconds(since), ...(tokens ? [`${formatNumber(tokens)} tokens`] : [])];
      const room = process.stderr.columns - `… ${nameJob(job)} ${figures.join(' · ')} `.length - 1;
      return [
        styled('cyan', '… '),
        `${nameJob(job)} `,
        styled('dim', figures.join(' · ')),
        step && room > 10 ? ` ${clip(step, room)}` : '',
      ];
    }),
    ...(plan ? formatEvidence(plan, standings) : []),
    styled(
      'bold',
      [
        plan && isAdaptive(plan) ? plural(counts.ended, 'trial') : `${counts.ended}/${counts.total} trials`,
        `${counts.passed} passed`,
        ...(counts.cost > 0 ? [formatCost(counts.cost)] : []),
        formatSeconds(started),
      ].join(' · '),
    ),
  ]);

  const onEvent = (event: EvalEvent): void => {
    if (event.type === 'warnings') {
      printDiagnostics(event.warnings);
    } else if (event.type === 'selection') {
      inform(...drawSelection(event.selection));
    } else if (event.type === 'start') {
      counts.total = event.trials;
      plan = event.plan;
      inform(...formatStart(event));
      live?.start();
    } else if (event.type === 'trial-start') {
      running.set(event.job, { since: Date.now() });
      // A gate may add trials to those that were planned.
      counts.total = Math.max(counts.total, counts.ended + running.size);
      if (!live) inform(`${nameJob(event.job)} running...`);
    } else if (event.type === 'evidence') {
      standings = event.standings;
    } else if (event.type === 'trial-step') {
      Object.assign(running.get(event.job) ?? {}, { step: `${event.who} ${event.text}` });
    } else if (event.type === 'trial-tokens') {
      Object.assign(running.get(event.job) ?? {}, { tokens: event.tokens });
    } else {
      const { job, trial, retryInMs } = event;
      running.delete(job);
      counts.ended += Number(retryInMs === undefined);
      counts.passed += Number(trial?.verdict === 'pass');
      counts.cost += (trial?.cost ?? 0) + (trial?.judge?.cost ?? 0);
      live?.clear();
      if (trial) inform(formatEnd(nameJob(job), trial, retryInMs));
      live?.draw();
    }
  };
  return { onEvent, stop: () => live?.stop() };
}

const SMALLER = 'To spend less, stop with Ctrl-C and add --max-cost, --tag or --trials 1. Finished trials are kept.';

function formatStart({ plan, trials, modelSource, estimate, judge }: Extract<EvalEvent, { type: 'start' }>): Line[] {
  const { host, hostVersion, requestedModel, scripted, isolated, confinement } = plan.meta;
  const model = requestedModel ? [`model ${requestedModel}${modelSource ? ` (${modelSource})` : ''}`] : [];
  const arms = plan.experiment?.arms ?? [];
  const names = findAgainst(arms) === undefined ? arms.map(({ name }) => name) : [];
  const subject =
    names.length > 1 ? [`arms ${formatList(names, 6)}`] : [[host, hostVersion].filter(Boolean).join(' '), ...model];
  const isLarge = trials >= LARGE_RUN && !scripted && !isAdaptive(plan);
  const facts = [
    ...subject,
    ...(isolated ? ['isolated'] : []),
    ...(confinement === 'none' && !scripted && findHost(host) ? ['not confined'] : []),
    isAdaptive(plan) ? 'until settled or a cap is reached' : `${plural(trials, 'trial')} to run`,
  ];
  return [
    [styled('bold', `${isAblation(plan) ? 'ablate' : 'eval'} ${plan.runId}`), ` · ${facts.join(' · ')}`],
    ...(scripted ? [styled('yellow', SCRIPTED_NOTICE)] : []),
    ...(isLarge ? [...describeEstimate({ estimate, judge }), styled('dim', SMALLER)] : []),
  ];
}

function formatEnd(name: string, trial: Trial, retryInMs: number | undefined): Line {
  const { verdict, durationMs, cost, tokens, setupMs, sharedSetup } = trial;
  const style = verdict === 'pass' ? 'green' : isGraded({ verdict }) ? 'red' : 'yellow';
  const setup = setupMs && `${sharedSetup ? 'shared setup' : 'setup'} ${formatDuration(setupMs)}`;
  const figures = [
    formatDuration(durationMs),
    cost && formatCost(cost),
    tokens && `${formatNumber(tokens)} tokens`,
    setup,
  ];
  const [reason] = listReasons(trial);
  return [
    `${name}: `,
    styled(style, verdict),
    styled('dim', verdict === 'skipped-budget' ? '' : ` (${figures.filter(Boolean).join(' · ')})`),
    reason ? ` ${clip(reason, 160)}` : '',
    retryInMs === undefined
      ? ''
      : styled(
          'yellow',
          ` Trying again in ${formatDuration(retryInMs)}, and for up to ${formatDuration(LIMITS.outageMs)}.`,
        ),
  ];
}

function formatSeconds(since: number): string {
  const seconds = Math.floor((Date.now() - since) / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
}
