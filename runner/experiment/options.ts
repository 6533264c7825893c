import type { Diagnostic } from '../common/diagnostic.ts';
import type { Plan } from '../schema/plan.ts';
import type { Trial } from '../schema/trial.ts';
import type { JudgeEstimate } from '../spending/judge-estimate.ts';
import type { Estimate } from './estimate.ts';
import type { Job, Standing } from './policies/policy.ts';

/** One `--arm`. What it leaves out comes from the other options and the configuration. */
export interface ArmOptions {
  name?: string;
  /** A git ref, `none`, a folder that starts with `./`, `../` or `/`, or `.` for the working tree, which is the default. */
  harness?: string;
  /** Each a file or a folder of the harness, or `file#Heading` with its subsections. */
  without?: string[];
  host?: string;
  model?: string;
}

/** The flags of `trialbook eval` that decide what runs. Each overrides the configuration. */
export interface EvalOptions {
  /** The project's folder or its configuration file; the working directory by default. */
  path?: string;
  /** Run only the scenarios with these names or globs. */
  scenario?: string[];
  /** Run only the scenarios with one of these tags. */
  tag?: string[];
  /** Run only the scenarios that have a check of this name. A comparison is then about that rule alone. */
  rule?: string;
  /** Run only the scenarios that failed in this run, or with `true`, in their latest result. */
  failed?: boolean | string;
  /** In a comparison, run only the scenarios that the difference between the harnesses can reach. */
  affected?: boolean;
  trials?: number;
  host?: string;
  model?: string;
  concurrency?: number;
  maxSessions?: number;
  /** In US dollars. */
  maxCost?: number;
  /** With the scripted model, ask a judge on a built-in host all the same, with the user's login. */
  judge?: boolean;
  label?: string;
  /** Store the run in `<out>/<runId>/`. */
  out?: string;
  /** A git ref, or `none`. */
  against?: string;
  /** The first is the base. */
  arms?: ArmOptions[];
  /** Choose trials by the results, and stop when every verdict is settled. It needs `maxSessions` or `maxCost`. */
  untilSettled?: boolean;
  /** The fall in the mean pass rate that `no-worse` must rule out: 0.1 with `untilSettled`, and otherwise none. */
  margin?: number;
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

/** The flags of `trialbook ablate`. */
export interface AblationOptions
  extends Omit<EvalOptions, 'trials' | 'against' | 'arms' | 'untilSettled' | 'margin' | 'shard' | 'affected'> {
  /** Test only the sections of these files. */
  file?: string[];
  /** Test the statements of these sections, each given as `file#Heading`. */
  section?: string[];
  /** A new folder for the harness without its harmful and not-shown sections. Only a settled ablation fills it. */
  write?: string;
}

/** The scenarios that `--affected` runs, each with its reason, and the names of the others. */
export interface Selection {
  reached: { scenario: string; why: string }[];
  leftOut: string[];
}

/** A run of this many trials says what it may cost before it starts. */
export const LARGE_RUN = 50;

/** What happens during a run. All of it is redacted. */
export type EvalEvent =
  | { type: 'warnings'; warnings: Diagnostic[] }
  | { type: 'selection'; selection: Selection }
  /** Where trials are chosen by the results, `trials` is the most that may run. */
  | { type: 'start'; plan: Plan; trials: number; modelSource?: string; estimate?: Estimate; judge?: JudgeEstimate }
  | { type: 'trial-start'; job: Job }
  /** `who` is the speaker or the tool, and `text` what was said, or what the call was about. */
  | { type: 'trial-step'; job: Job; who: string; text: string }
  | { type: 'trial-tokens'; job: Job; tokens: number }
  /** After each trial of an ablation, or of arms that run until settled. */
  | { type: 'evidence'; standings: Standing[] }
  /** Without `trial`, it was interrupted. With `retryInMs`, it will be tried again. */
  | { type: 'trial-end'; job: Job; trial?: Trial; retryInMs?: number };
