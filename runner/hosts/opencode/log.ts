import { stripVTControlCharacters } from 'node:util';
import { parseJson, string } from '../../common/json.ts';
import { classify, type Failure, fail, findCutShort } from '../session/faults.ts';

export interface LogListener {
  /** A request to the model failed. The host may try it again, and says nothing else meanwhile. */
  onRequestError(failure: Failure): void;
  /** The cause of an error that the event stream calls unexpected. */
  onCause(failure: Failure): void;
  onFallback(failure: Failure): void;
}

/** Reads what OpenCode 1 reports on stderr alone. */
export function readLogLine(printed: string, listener: LogListener): void {
  const line = stripVTControlCharacters(printed);
  if (!line.includes('level=ERROR')) {
    if (!line.includes('Falling back to default agent')) return;
    listener.onFallback(fail('harness-not-loaded', `OpenCode: ${line.replace(/^[!\s]+/, '')}`));
    return;
  }
  const quoted = / error(?:\.error)?(?:\.message)?=("(?:[^"\\]|\\.)*")/.exec(line)?.[1];
  const words = string(parseJson(quoted ?? ''))?.replace(/^AI_\w+: /, '');
  if (!words || findCutShort(words, undefined)) return;
  if (line.includes('message="stream error"') && !line.includes(' small=true')) {
    // With no status to go by, only a spent account is told from an error that may pass.
    const fault = classify(words, undefined, 'provider');
    listener.onRequestError(fail(fault === 'usage-limit' || fault === 'rate-limit' ? fault : 'provider', words));
  } else if (line.includes(' ref=err_')) listener.onCause(fail(classify(words, undefined, 'host'), words));
}
