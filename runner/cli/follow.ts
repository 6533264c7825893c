import { setTimeout } from 'node:timers/promises';
import { readLiveSteps, type StepLine } from '../store/live.ts';
import { isLocked } from '../store/lock.ts';
import { readRun, type StoredRun } from '../store/runs.ts';
import { inform, type Line, print, styled } from './terminal.ts';

const POLL_MS = 200;

export function drawStep({ who, text }: StepLine): Line {
  return [styled('cyan', who), ` ${text}`];
}

/** Prints a trial's steps as they come, waiting for it to start if need be. Returns its run once the trial or the run has ended. */
export async function followTrial(run: StoredRun, slot: string): Promise<StoredRun> {
  const [scenario = '', i] = slot.split('/');
  let printed: number | undefined;
  for (let round = 0; ; round++) {
    const isAlive = isLocked(run.folder);
    const steps = readLiveSteps(run.folder).get(slot);
    if (steps) {
      // A further attempt starts again from its first step.
      for (const step of steps.slice(steps.length < (printed ?? 0) ? 0 : printed)) print(drawStep(step));
      printed = steps.length;
    } else if (!isAlive || round % 5 === 0 || printed !== undefined) {
      const now = readRun(run.folder);
      if (!isAlive || now.report.scenarios[scenario]?.trials.some((trial) => String(trial.i) === i)) return now;
      if (round === 0) inform(styled('dim', `Waiting for ${slot} to start.`));
    }
    await setTimeout(POLL_MS);
  }
}
