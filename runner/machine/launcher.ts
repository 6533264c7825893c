import { type ProcessOptions, type ProcessResult, runProcess } from '../process/run.ts';

/** Starts programs. When `run` returns, the program and all that it provably started are gone. */
export interface Launcher {
  run(options: ProcessOptions): Promise<ProcessResult>;
}

/** A `session` is a built-in host's. Setup, services, checks and command hosts are `script`s. */
export type Role = 'session' | 'script';

/** What a program needs besides the system and the user's toolchains. A confined one gets no more. */
export interface Access {
  readable?: string[];
  writable: string[];
  network: boolean;
  /** A folder to serve as /tmp, so that what one program leaves there is found by the next. */
  temporary?: string;
}

/** Runs a program as it is, with all the user's rights. */
export const LOCAL: Launcher = { run: runProcess };
