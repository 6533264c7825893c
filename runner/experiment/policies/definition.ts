import type { Diagnostic } from '../../common/diagnostic.ts';
import type { Scenario } from '../../project/types.ts';
import type { Section } from '../../schema/experiment.ts';
import type { FileContent } from '../../schema/files.ts';
import type { Plan } from '../../schema/plan.ts';
import type { Policy } from './policy.ts';

/** What a policy may know of the settings. */
export interface PolicySettings {
  arms: readonly unknown[];
  trials: number;
  shard?: Plan['shard'];
  margin?: number;
  /** The one rule that a comparison is about. */
  rule?: string;
  /** It resumes an experiment that weighed whole trials alone. */
  trialsOnly: boolean;
  /** The files that an ablation keeps to. */
  files?: string[];
  /** The regression gate will decide the exit status. */
  isGated: boolean;
}

export interface Design {
  settings: PolicySettings;
  /** In order of their names. */
  scenarios: Scenario[];
  /** Of the first arm. */
  harness: readonly FileContent[];
  /** For tosses. */
  seed: number;
}

/** A policy that is ready for one experiment. */
export interface OpenPolicy {
  /** A policy must be given the same list of results each time, so each list gets a policy of its own. */
  start(): Policy;
  /** The parts of the harness that its trials have or lack. They are stored with the run. */
  sections?: Section[];
  /** Set unless every trial is planned. */
  usual?: Usual;
  /** What the user should know before it starts. */
  warnings?: Diagnostic[];
}

/** The sessions that an answer usually takes, as a number and as a clause. */
export interface Usual {
  sessions: number;
  words: string;
}

/** A way to choose trials. `--help` loads every definition, so `open` imports what is heavy. */
export interface PolicyDefinition {
  /** It is stored with the run. Any kind but `fixed` chooses its trials by the results, so its rates only describe them. */
  kind: string;
  /** With this, `eval --<kind>` chooses it. */
  help?: string;
  /** The name of its one arm, if it takes none from the user. */
  arm?: string;
  /** The margin when the user gives none. */
  margin?: number;
  /** Whether the regression gate decides the exit status, given whether the user asked for it. */
  isGated(isAsked: boolean): boolean;
  /** Refuses settings that it cannot work with. `given` has the options as they were typed. */
  check?(settings: PolicySettings, given: { trials?: number; hasCap: boolean }): Diagnostic[];
  open(design: Design): Promise<OpenPolicy>;
}
