import type { TranscriptEvent } from '../schema/transcript.ts';
import type { Bundle } from '../store/bundle.ts';
import type { StepLine } from '../store/live.ts';
import { describeStep } from '../wording/step.ts';

/** Passes on each step after the first prompt, redacted. A call is told as it starts, and again only if it ends badly. */
export function followSteps(
  openBundle: () => Bundle,
  onStep: (step: StepLine) => void,
): (event: TranscriptEvent) => void {
  let bundle: Bundle | undefined;
  let count = 0;
  return (event) => {
    if (count++ === 0) return;
    bundle ??= openBundle();
    const { redactor, privateFiles } = bundle;
    redactor.learn(event);
    if (event.type === 'tool' && event.status === 'ok') return;
    const shown = event.type === 'tool' && event.status === 'unfinished' ? { ...event, status: 'ok' as const } : event;
    onStep(describeStep(shown, (text) => redactor.text(privateFiles.mask(text, true))));
  };
}
