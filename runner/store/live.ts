import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { ignoreFailure } from '../common/failures.ts';
import { parseJson } from '../common/json.ts';
import { listNames } from './layout.ts';
import { isLocked, LIVE_FILE } from './lock.ts';
import type { Slot } from './slots.ts';

const stepSchema = z.object({ who: z.string(), text: z.string() });

/** A step of a trial in a line, redacted: who took it or with which tool, and what it was about. */
export type StepLine = z.output<typeof stepSchema>;

/**
 * The steps of a run's trials while they run, for another process to follow. They are no evidence, so they lie in a
 * temporary folder, which a file in the run's folder names. A failure to write them costs no trial.
 */
export class LiveSteps {
  readonly #folder: string;
  readonly #pointer: string;

  constructor(run: string, folder: string) {
    this.#folder = folder;
    this.#pointer = join(run, LIVE_FILE);
    ignoreFailure(() => {
      mkdirSync(folder, { recursive: true });
      writeFileSync(this.#pointer, folder);
    });
  }

  /** Without a step, it says that the trial has started. */
  add(slot: Slot, step?: StepLine): void {
    ignoreFailure(() => appendFileSync(join(this.#folder, nameFile(slot)), step ? `${JSON.stringify(step)}\n` : ''));
  }

  end(slot: Slot): void {
    rmSync(join(this.#folder, nameFile(slot)), { force: true });
  }

  close(): void {
    ignoreFailure(() => rmSync(this.#pointer));
  }
}

/** The steps so far of each trial that is running, by `scenario/i`. */
export function readLiveSteps(run: string): Map<string, StepLine[]> {
  const folder = isLocked(run) && ignoreFailure(() => readFileSync(join(run, LIVE_FILE), 'utf8'));
  return new Map(
    (folder ? listNames(folder) : []).sort().flatMap((name) => {
      const lines = ignoreFailure(() => readFileSync(join(folder || '', name), 'utf8').split('\n'));
      return lines
        ? [[name.replace('+', '/'), lines.flatMap((line) => stepSchema.safeParse(parseJson(line)).data ?? [])]]
        : [];
    }),
  );
}

function nameFile({ scenario, i }: Slot): string {
  return `${scenario}+${i}`;
}
