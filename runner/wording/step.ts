import { clip } from '../common/text.ts';
import type { TranscriptEvent } from '../schema/transcript.ts';
import type { StepLine } from '../store/live.ts';

/** `hide` redacts a text before it is shortened. */
export function describeStep(event: TranscriptEvent, hide = (text: string): string => text): StepLine {
  const [who, text] =
    event.type === 'tool'
      ? [`${event.tool}${event.status === 'ok' ? '' : ` (${event.status})`}`, event.target ?? '']
      : [event.type === 'message' ? event.role : event.type, event.text];
  return {
    who: hide(`${event.subagent ? `${clip(event.subagent, 30)}: ` : ''}${who}`),
    text: clip(hide(text).replace(/\s+/g, ' ').trim(), 300),
  };
}
