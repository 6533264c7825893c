import type { Diagnostic } from '../common/diagnostic.ts';
import type { Plan } from '../schema/plan.ts';
import type { Trial } from '../schema/trial.ts';
import type { Job } from './policy.ts';

/** The flags of `trialbook eval` that decide what runs. Each overrides the configuration. */
export interface EvalOptions {
  /** The project's folder or its configuration file; the working directory by default. */
  path?: string;
  /** Run only these scenarios. */
  scenario?: string[];
  trials?: number;
  host?: string;
  model?: string;
  concurrency?: number;
  maxSessions?: number;
  /** In US dollars. */
  maxCost?: number;
  label?: string;
  /** Store the run in `<out>/<runId>/`. */
  out?: string;
  /** A git ref, or `none`. */
  against?: string;
  /** An earlier run to finish. */
  resume?: string;
  /** `index` counts from 1. */
  shard?: { index: number; count: number };
  isolate?: boolean;
  keep?: boolean;
  /** Stops the run, which is then stored as interrupted. */
  signal?: AbortSignal;
  onEvent?: (event: EvalEvent) => void;
}

/** What happens during a run. All of it is redacted. */
export type EvalEvent =
  | { type: 'warnings'; warnings: Diagnostic[] }
  | { type: 'start'; plan: Plan; trials: number; modelSource?: string }
  | { type: 'trial-start'; job: Job }
  | { type: 'trial-tokens'; job: Job; tokens: number }
  /** Without `trial`, it was interrupted. With `retryInMs`, it will be tried again. */
  | { type: 'trial-end'; job: Job; trial?: Trial; retryInMs?: number };
