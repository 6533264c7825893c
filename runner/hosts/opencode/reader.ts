import { type Fields, fields, list, string } from '../../common/json.ts';
import type { ProcessResult } from '../../process/run.ts';
import { totalTokens } from '../../schema/trial.ts';
import type { SessionEnd } from '../host.ts';
import { type Failure, fail, failUnfinished } from '../session/faults.ts';
import type { Reader, Reading } from '../session/reading.ts';
import { findSlashCommand, noteUnexpanded } from '../session/slash.ts';
import { Recorder } from '../session/transcript.ts';
import { LONGEST_WAIT_MS } from '../session/watch.ts';
import { readLogLine } from './log.ts';
import { Parts } from './parts.ts';
import type { Progress } from './stored/database.ts';

const SKILL_ADVICE =
  'OpenCode reads a SKILL.md with a name and a description below .opencode/skills, .claude/skills or .agents/skills.';

/** The stream, the log and the database tell the watch of tokens and outages. The database's rows come last, and say most. */
export class OpenCodeReader implements Reader {
  readonly #reading: Reading;
  readonly #major: 1 | 2;
  readonly #streamed: Parts;
  #stored?: Parts;
  #given?: Fields;
  #hasStarted = false;
  /** From the log: what lay behind an "unexpected" error. */
  #cause?: Failure;
  #parts = 0;
  #wasBusy = false;
  #outage?: { failure: Failure; times: number; at: number };
  sessionId?: string;

  constructor(reading: Reading, major: 1 | 2) {
    this.#reading = reading;
    this.#major = major;
    this.#streamed = new Parts(reading.recorder);
  }

  readPrinted(event: Fields): void {
    const [reading, parts] = [this.#reading, this.#streamed];
    const origin = reading.place(undefined);
    this.sessionId ??= string(event.sessionID);
    if (event.type === 'error') parts.addError(event.error, origin);
    else this.#hasStarted = true;
    if (this.#hasStarted) reading.watch.markAnswered();
    // Only the database can tell a silent model from a slow tool, so the next look at it decides.
    this.#wasBusy = true;
    reading.watch.waitFor('work');
    if (event.type === 'step_finish') this.#recover();
    parts.addPart(fields(event, 'part'), origin);
    if (parts.usage) reading.watch.count(parts.usage);
    reading.calls = parts.calls + Number(event.type === 'step_start');
  }

  readStderr(line: string): void {
    const { watch } = this.#reading;
    readLogLine(line, {
      onRequestError: (failure) => {
        this.#outage = { failure, times: (this.#outage?.times ?? 0) + 1, at: performance.now() };
        watch.retry(failure, this.#outage.times);
      },
      onCause: (failure) => {
        this.#cause ??= failure;
      },
      onFallback: (failure) => watch.stop(failure),
    });
  }

  readLogged(row: Fields): void {
    const reading = this.#reading;
    if (row.type === 'progress') this.#readProgress(row.progress as Progress);
    else if (row.type === 'given') this.#given = row;
    else {
      // Its steps have been announced as they were printed.
      this.#stored ??= new Parts(new Recorder({ ...reading.request, onStep: undefined }));
      this.#stored.addRow(row, (time, subagent) => reading.place(time, subagent));
    }
  }

  conclude(process: ProcessResult): SessionEnd {
    const reading = this.#reading;
    const parts = this.#chooseParts();
    [reading.recorder, reading.usage, reading.cost] = [parts.recorder, parts.usage, parts.cost];
    [reading.calls, reading.model] = [parts.calls, this.#stored?.model];
    if (parts.usage) reading.watch.count(parts.usage);
    if (this.#stored?.agent && this.#given) readGiven(reading, this.#given);
    const command = findSlashCommand(reading.request.prompt);
    const reason =
      "OpenCode expands no command in a prompt that it runs headless: put the command's text in the prompt.";
    if (command) reading.warnings.push(noteUnexpanded(command, reason));
    return this.#explainEnd(parts, process);
  }

  #recover(): void {
    this.#outage = undefined;
    this.#reading.watch.recover();
  }

  #readProgress({ usage, parts, isBusy, retry }: Progress): void {
    const { watch } = this.#reading;
    watch.count(usage);
    if (parts > this.#parts || (this.#major === 2 && !retry)) this.#recover();
    if (isBusy || this.#wasBusy || parts > this.#parts) watch.waitFor(isBusy ? 'work' : 'model');
    [this.#parts, this.#wasBusy] = [parts, isBusy];
    if (retry) watch.retry(retry.failure, retry.times);
    // Version 1 does not say how long it means to wait, and the next try needs time for its first word.
    if (this.#outage && performance.now() - this.#outage.at > 2 * LONGEST_WAIT_MS) watch.stop(this.#outage.failure);
  }

  /** The database's parts are the fuller ones, unless they lack something that the stream showed. */
  #chooseParts(): Parts {
    const [streamed, stored] = [this.#streamed, this.#stored];
    const count = ({ usage }: Parts): number => (usage ? totalTokens(usage) : -1);
    if (stored && count(stored) >= count(streamed)) return stored;
    if (!streamed.usedSubagent) return streamed;
    const message = "OpenCode's database could not be read, so the calls and tokens of subagents are missing.";
    streamed.recorder.markMissing(message);
    this.#reading.warnings.push({ code: 'subagents-unseen', message });
    return streamed;
  }

  /** Exit status 0 is not enough: OpenCode also gives it after an error, and when it stops halfway. */
  #explainEnd(parts: Parts, result: ProcessResult): SessionEnd {
    const [wanted, ran, cause] = [this.#reading.request.agent, this.#stored?.agent, this.#cause];
    const hasStarted = this.#hasStarted || parts.usedTool;
    if (wanted && ran && ran !== wanted) {
      return fail('harness-not-loaded', `OpenCode ran the agent "${ran}" in place of "${wanted}".`);
    }
    const reported = this.#streamed.failure;
    if (reported?.status === 'cut-short') return reported;
    if (reported) {
      const failure = /^Unexpected server error/.test(reported.message) && cause ? cause : reported;
      const isRefusedRequest = /\(HTTP \d+\)$/.test(failure.message);
      return failure.fault === 'host' && !hasStarted && !isRefusedRequest ? { ...failure, fault: 'startup' } : failure;
    }
    if (parts.subagentFailure) return parts.subagentFailure;
    if (parts.lacksRipgrep) {
      return fail('harness-not-loaded', 'OpenCode 1 could not load a skill without ripgrep. Install "rg" on PATH.');
    }
    if (parts.cutShort) return parts.cutShort;
    // Some providers give no reason for stopping, but neither does a reply that broke off.
    const { finish = 'error', recorder } = parts;
    const isFinished =
      finish === 'unknown' ? recorder.answer.text !== '' : finish !== 'tool-calls' && finish !== 'error';
    const isClean = result.exitCode === 0 || (result.exitCode === 1 && this.#streamed.survivedOverflow);
    if (isClean && isFinished) return { status: 'completed' };
    return parts.failure ?? failUnfinished('OpenCode', result, hasStarted);
  }
}

export function readGiven(reading: Reading, { instructions, skills }: Fields): void {
  if (instructions) reading.giveInstructions();
  for (const { path, content } of list(instructions).map((file) => fields(file)))
    reading.giveInstructions(string(content), string(path));
  if (!Array.isArray(skills)) return;
  const offered = skills.map((skill) => fields(skill));
  const listing = offered.map(({ description }) => description).join('\n');
  reading.noteSkills(
    offered.flatMap(({ id, name }) => [id, name]),
    listing,
    SKILL_ADVICE,
  );
}
