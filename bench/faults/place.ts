import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { ignoreFailure } from '../../runner/common/failures.ts';
import { isWithin } from '../../runner/common/safe-path.ts';
import { listNames } from '../../runner/store/layout.ts';

export interface Ending {
  /** Undefined after a signal. */
  status: number | undefined;
  wasKilled: boolean;
  output: string;
  durationMs: number;
}

export interface RunOptions {
  /** Settings of tripwire.ts, which is loaded if there are any. */
  tripwire?: Record<string, string>;
  killAfterMs?: number;
}

const TRIPWIRE = join(import.meta.dirname, 'tripwire.ts');

/** A command that takes this long has hung. */
const MOST_MS = 300_000;

/** A project, with a HOME and a temporary folder of its own. */
export class Place {
  readonly folder: string;
  readonly root: string;
  readonly temp: string;
  readonly #cli: string;
  readonly #env: Record<string, string>;
  #runs: string[] = [];

  constructor({ cli, cache }: { cli: string; cache: string }, folder: string, temp = join(folder, 'tmp')) {
    this.folder = folder;
    this.root = join(folder, 'project');
    this.temp = temp;
    this.#cli = cli;
    const [PATH, HOME] = [`${dirname(process.execPath)}:/usr/bin:/bin`, join(folder, 'home')];
    this.#env = { PATH, HOME, TMPDIR: temp, LANG: 'C.UTF-8', NODE_COMPILE_CACHE: cache };
    for (const path of [this.root, HOME, temp]) mkdirSync(path, { recursive: true });
  }

  fillFrom(other: Place): this {
    cpSync(other.root, this.root, { recursive: true });
    this.#runs = this.listRuns();
    return this;
  }

  listRuns(): string[] {
    return listNames(join(this.root, 'content/runs'));
  }

  /** Each session of the agent adds a line. */
  countSessions(): number {
    const log = join(this.folder, 'sessions');
    return existsSync(log) ? readFileSync(log).length : 0;
  }

  async run(words: string[], { tripwire, killAfterMs }: RunOptions = {}): Promise<Ending> {
    const argv = words.flatMap((word) => (word === 'RUNS' ? this.#runs : word));
    const child = execa(process.execPath, [...(tripwire ? ['--import', TRIPWIRE] : []), this.#cli, ...argv], {
      cwd: this.root,
      env: { ...this.#env, ...tripwire },
      extendEnv: false,
      stdin: 'ignore',
      all: true,
      reject: false,
      timeout: MOST_MS,
    });
    const timer = killAfterMs === undefined ? undefined : setTimeout(() => child.kill('SIGKILL'), killAfterMs);
    const { exitCode, signal, all, durationMs, timedOut } = await child;
    clearTimeout(timer);
    return { status: exitCode, wasKilled: signal === 'SIGKILL' && !timedOut, output: all, durationMs };
  }

  /** Status 1 is a failed trial. */
  async prepare(...words: string[]): Promise<void> {
    const { status, output } = await this.run(words);
    if (status !== 0 && status !== 1) throw new Error(`trialbook ${words.join(' ')} failed:\n${output}`);
  }

  async shell(script: string): Promise<void> {
    await execa('sh', ['-c', script], { cwd: this.root, env: this.#env, extendEnv: false });
  }

  /** Waits for the programs that work here to end, and the watchdog too. Kills and counts those that do not. */
  async endSurvivors(): Promise<number> {
    const deadline = performance.now() + 20_000;
    while (this.#listProcesses().length > 0 && performance.now() < deadline) await sleep(20);
    const survivors = this.#listProcesses();
    for (const pid of survivors) ignoreFailure(() => process.kill(pid, 'SIGKILL'));
    return survivors.length;
  }

  remove(): void {
    for (const path of [this.folder, this.temp]) rmSync(path, { recursive: true, force: true });
  }

  #listProcesses(): number[] {
    const isHere = (pid: string): boolean => {
      try {
        const environment = readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0');
        return isWithin(this.temp, readlinkSync(`/proc/${pid}/cwd`)) || environment.includes(`TMPDIR=${this.temp}`);
      } catch {
        return false;
      }
    };
    return readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) && isHere(name) ? Number(name) : []));
  }
}
