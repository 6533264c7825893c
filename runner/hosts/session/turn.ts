import { channel } from 'node:diagnostics_channel';
import { asFields, parseJson } from '../../common/json.ts';
import { LIMITS } from '../../common/limits.ts';
import type { Launcher } from '../../machine/launcher.ts';
import { splitLines } from '../../process/output.ts';
import type { ProcessOptions } from '../../process/run.ts';
import type { SessionResult, Turn } from '../host.ts';
import { type HostRecord, type Reader, Reading } from './reading.ts';

const POLL_MS = 100;

/** `tests/hosts/streams/listen.ts` listens here, to make the streams that the readers' tests replay. */
const RECORDS = channel('trialbook:records');

/** What a host writes down besides what it prints. */
export interface HostLog {
  /** The records that are new. */
  read(hasEnded: boolean): Iterable<HostRecord>;
  /** A line on stderr means something only beside the log as it then stands. */
  precedesStderr?: boolean;
  pollMs?: number;
}

export interface TurnLaunch extends Pick<ProcessOptions, 'argv' | 'env' | 'stopSignal'> {
  launcher: Launcher;
  log: HostLog;
}

/** Runs a host that prints one JSON event a line, and gives all that it prints and logs to its reader. */
export async function runTurn(
  { launcher, log, argv, env, stopSignal }: TurnLaunch,
  request: Turn,
  createReader: (reading: Reading) => Reader,
): Promise<SessionResult> {
  const reading = new Reading(request);
  const reader = createReader(reading);
  const take = (record: HostRecord): void => {
    RECORDS.publish({ reading, record });
    reading.take(reader, record);
  };
  const follow = (hasEnded = false): void => {
    for (const record of log.read(hasEnded)) take(record);
  };
  const onLine = (line: string, cut: boolean): void => {
    const printed = asFields(cut ? undefined : parseJson(line));
    if (printed) take({ printed });
    else if (line.startsWith('{')) take({ lost: cut ? 'too-large' : 'broken' });
  };
  const stderr = splitLines(LIMITS.lineBytes, (line) => {
    if (log.precedesStderr) follow();
    take({ stderr: line });
  });
  const timer = setInterval(follow, log.pollMs ?? POLL_MS);
  const process = await launcher
    .run({
      argv,
      stopSignal,
      env: { ...env, ...request.env },
      cwd: request.sandbox,
      input: request.prompt,
      timeoutMs: request.timeoutMs,
      signal: reading.watch.signal,
      maxOutputBytes: LIMITS.outputBytes,
      lines: { maxBytes: LIMITS.lineBytes, onLine },
      onStderr: (text) => stderr.write(Buffer.from(text)),
    })
    .finally(() => clearInterval(timer));
  follow(true);
  RECORDS.publish({ reading, process });
  return reading.finish(reader, process);
}
