import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { type Fields, fields, list, parseJson } from '../../common/json.ts';
import { LIMITS } from '../../common/limits.ts';
import { createHome } from '../../hosts/environment.ts';
import type { AnswerHook, StandInPrograms } from '../../hosts/host.ts';
import { createUser, type User } from '../../hosts/session/user.ts';
import { keepStart } from '../../hosts/session/words.ts';
import type { Transcript } from '../../schema/transcript.ts';
import type { Note } from '../../schema/trial.ts';
import type { ScenarioInputs } from '../inputs.ts';
import type { Sandbox } from '../prepare.ts';
import { Answers, type ProgramResult, pickNotes } from './answers.ts';
import { relay } from './client.ts';
import { addStubCalls, type StubCall } from './events.ts';
import { coverInstalled } from './installed.ts';
import { type Stubs, serveStubs } from './stubs.ts';

/** A trial's stand-ins. Their answers stay in this process, and what lies beside the sandbox only relays to it. */
export class OpenStandIns {
  /** Absent if the task has none. */
  programs?: StandInPrograms;
  readonly #answers: Answers;
  #turn = 0;
  #stubs?: Stubs;
  #uncover?: () => void;
  #answerHook?: AnswerHook;
  readonly #task: ScenarioInputs['scenario']['task'];
  readonly #calls: StubCall[] = [];
  readonly #notes: (Note | undefined)[] = [];
  readonly #listed = new Set<string>();
  readonly #sockets = new Set<Socket>();
  readonly #server = createServer({ allowHalfOpen: true }, (socket) => {
    this.#sockets.add(socket.on('error', () => {}).on('close', () => this.#sockets.delete(socket)));
    this.#serve(socket).catch(() => socket.destroy());
  });

  constructor({ scenario, answerFiles }: Pick<ScenarioInputs, 'scenario' | 'answerFiles'>) {
    this.#task = scenario.task;
    this.#answers = new Answers(scenario.task, answerFiles);
  }

  /** The agent's HOME lies in `state`. */
  async start(sandbox: Sandbox, state: string): Promise<void> {
    const { stubs = {}, mcp = {}, replies = [] } = this.#task;
    if (Object.keys({ ...stubs, ...mcp }).length + replies.length === 0) return;
    const folder = join(sandbox.parent, 'l');
    const client = join(folder, 'c');
    mkdirSync(folder);
    writeFileSync(client, `(${relay})();\n`);
    // Whatever a package.json above it says, it starts as the quicker kind of module.
    writeFileSync(join(folder, 'package.json'), '{"type":"commonjs"}');
    const names = Object.keys(stubs);
    if (names.length > 0) {
      this.#stubs = await serveStubs(folder, createHome(state).HOME, names, (argv) => this.#runProgram(argv));
      this.#uncover = coverInstalled(sandbox, this.#stubs.bin, names);
    }
    await once(this.#server.listen(`${client}.sock`), 'listening');
    const command = (...words: string[]): string[] => [process.execPath, client, ...words];
    const openHook = (answer: AnswerHook): string[] => {
      this.#answerHook = answer;
      return command('ask');
    };
    const servers = Object.fromEntries(Object.keys(mcp).map((server) => [server, command('serve', server)]));
    const putStubsFirst = this.#stubs?.putFirst ?? ((launcher) => launcher);
    this.programs = { folder, putStubsFirst, servers, openHook: replies.length > 0 ? openHook : undefined };
  }

  /** The task's user, who is asked at the end of each turn. */
  createUser(): User {
    const user = createUser(this.#task.followUps ?? [], (asked) => this.#answers.reply(asked));
    return (...said) => {
      this.#turn++;
      return user(...said);
    };
  }

  async callTool(server: string, tool: string, input: Fields): Promise<{ text: string; isError: boolean }> {
    const { note, ...result } = await this.#answers.callTool(server, tool, input);
    if (this.#notes.length < LIMITS.standInCalls) this.#notes.push(note);
    return result;
  }

  /** Adds the calls to stubs, and names the calls that nothing answered. */
  finish(transcript: Transcript | undefined): { transcript?: Transcript; notes: Note[] } {
    const whole = addStubCalls(transcript, this.#calls, Object.keys(this.#task.stubs ?? {}));
    if (whole && this.#calls.length >= LIMITS.standInCalls) {
      whole.events.push({
        type: 'notice',
        level: 'warning',
        text: 'There were too many calls to stubs to record.',
        overflow: true,
      });
      whole.complete = false;
    }
    return { transcript: whole, notes: pickNotes([...this.#calls.map(({ note }) => note), ...this.#notes]) };
  }

  /** A mocked server whose tools the host never asked for, so that the agent cannot have had them. */
  findUnloaded(): string | undefined {
    return Object.keys(this.#task.mcp ?? {}).find((server) => !this.#listed.has(server));
  }

  close(): void {
    this.#uncover?.();
    this.#stubs?.close();
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  async #runProgram(argv: string[]): Promise<ProgramResult> {
    const at = Date.now();
    const { note, ...result } = await this.#answers.runProgram(argv);
    const output = keepStart(result.stdout.toString('utf8', 0, 4096) + result.stderr, 4000);
    if (this.#calls.length < LIMITS.standInCalls)
      this.#calls.push({ argv, at, turn: this.#turn, output, exit: result.exit, note });
    return result;
  }

  async #serve(socket: Socket): Promise<void> {
    const [kind, server = ''] = list(parseJson(await readLine(socket))).map(String);
    if (kind === 'serve') {
      const { serveTools } = await import('./mcp.ts');
      serveTools(
        server,
        this.#task.mcp?.[server] ?? {},
        socket,
        (tool, input) => this.callTool(server, tool, input),
        () => this.#listed.add(server),
      );
    } else {
      const asked = fields(parseJson(await text(socket.iterator({ destroyOnReturn: false }))));
      socket.end(JSON.stringify((await this.#answerHook?.(asked, (question) => this.#answers.reply(question))) ?? {}));
    }
  }
}

/** Leaves what follows the line in the stream. */
async function readLine(socket: Socket): Promise<string> {
  let received = Buffer.alloc(0);
  for await (const chunk of socket.iterator({ destroyOnReturn: false })) {
    received = Buffer.concat([received, chunk]);
    if (chunk.includes(10) || received.length > LIMITS.documentBytes) break;
  }
  const end = received.indexOf(10);
  socket.unshift(received.subarray(end + 1));
  return received.toString('utf8', 0, end);
}
