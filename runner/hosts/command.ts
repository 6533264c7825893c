import { existsSync, realpathSync } from 'node:fs';
import { isAbsolute, join, resolve, sep } from 'node:path';
import { EnvironmentError, error, InputError } from '../common/diagnostic.ts';
import { LIMITS } from '../common/limits.ts';
import type { Launcher } from '../machine/launcher.ts';
import { listNamedFiles, pickVariables } from '../process/environment.ts';
import { findExecutable } from '../process/executable.ts';
import type { ProcessResult } from '../process/run.ts';
import { findSecretVariables } from '../secrets/find.ts';
import { ANTHROPIC_VARIABLES, createHome, passVariables, VENDOR_VARIABLES } from './environment.ts';
import type { Host, HostRequest, SessionEnd, SessionResult, Turn } from './host.ts';
import { createLauncher, listInstallation } from './installation.ts';
import { HOST_NAMES } from './registry.ts';
import { isScripted } from './scripted/name.ts';
import { describeExit, fail } from './session/faults.ts';
import { ReportedEvents } from './session/reported.ts';
import { Watch } from './session/watch.ts';
import { lastWords } from './session/words.ts';

const POLL_MS = 100;

interface Launch {
  launcher: Launcher;
  argv: string[];
  /** Where the user's own PATH leads, which a session's may not. */
  program?: string;
  env: Record<string, string>;
}

/** Any program as a host: the prompt on stdin, the answer on stdout. */
export function openCommandHost(request: HostRequest, command: string[]): Host {
  const { name, model, root } = request;
  if (isScripted(model)) {
    throw new InputError(
      error('scripted-command-host', `The scripted model does not work with the command host "${name}".`, {
        next: `Use it with a built-in host (${HOST_NAMES.join(', ')}), or leave --model out.`,
      }),
    );
  }
  const argv = command.map((word) => word.replaceAll('{root}', () => root));
  const program = findProgram(name, argv[0] ?? '', root);
  const env = passVariables([ANTHROPIC_VARIABLES, VENDOR_VARIABLES], request.env);
  // These are for the user's own program, which may need the project.
  const named = pickVariables(request.env.filter((variable) => variable !== 'PATH'));
  const readable = [...listInstallation(program), ...listArguments(argv, root), ...listNamedFiles(named)];
  return {
    name,
    role: 'script',
    model,
    secrets: findSecretVariables(env, request.env),
    warnings: [],
    isBookkeeping: () => false,
    close: async () => {},
    async openSession(session) {
      const launcher = createLauncher(session, { readable }, 'script');
      const own = { ...createHome(session.state), ...env };
      const variables = {
        ...session.machine.project.hideFrom(own),
        // HOME is the user's own only if they name it in `eval.env`.
        ...named,
        TRIALBOOK_PORT: String(session.port),
        TRIALBOOK_SCENARIO: session.scenario,
        TRIALBOOK_TRIAL: String(session.trial),
        TRIALBOOK_AGENT: session.agent ?? '',
        TRIALBOOK_MODEL: model ?? '',
      };
      let turns = 0;
      return {
        close: async () => {},
        send: (prompt, rest) =>
          runTurn(request, { launcher, argv, program, env: variables }, { ...session, ...rest, prompt }, turns++),
      };
    },
  };
}

async function runTurn(
  { name, root }: HostRequest,
  { launcher, argv, program, env }: Launch,
  request: Turn,
  turn: number,
): Promise<SessionResult> {
  const file = join(request.state, `transcript-${turn}.jsonl`);
  const told = new ReportedEvents(file, request);
  const watch = new Watch(request);
  const follow = (hasEnded = false): void => {
    told.read(hasEnded);
    if (told.usage) watch.count(told.usage);
    watch.follow(told.calls, told.recorder);
  };
  const timer = setInterval(follow, POLL_MS);
  const result = await launcher
    .run({
      argv: program ? argv.with(0, program) : argv,
      cwd: request.sandbox,
      env: { ...env, TRIALBOOK_TURN: String(turn), TRIALBOOK_TRANSCRIPT: file },
      input: request.system ? `${request.system}\n\n${request.prompt}` : request.prompt,
      timeoutMs: request.timeoutMs,
      signal: watch.signal,
      maxOutputBytes: LIMITS.outputBytes,
    })
    .finally(() => clearInterval(timer));
  follow(true);
  return {
    end: watch.stoppedFor ?? explainEnd(name, result, suggestRoot(argv[0] ?? '', root)),
    durationMs: result.durationMs,
    usage: told.usage,
    cost: told.cost,
    modelCalls: told.calls,
    answer: result.stdout,
    answerCut: result.outputCut && Buffer.byteLength(result.stdout) > LIMITS.outputBytes / 2,
    transcript: told.recorder.build(),
    isUntold: told.isUntold,
    warnings: told.warnings,
  };
}

/** A relative path names a file of the sandbox, which does not exist yet. */
function findProgram(host: string, name: string, root: string): string | undefined {
  if (name.includes('/') && !isAbsolute(name)) return undefined;
  const program = findExecutable(name);
  if (program) return program;
  const next = isAbsolute(name)
    ? 'Check the path, and make the file executable with chmod +x.'
    : (suggestRoot(name, root) ?? 'Install it, or put its folder on PATH.');
  const message = `The command host "${host}" runs "${name}", which was not found or is not executable.`;
  throw new EnvironmentError(error('eval-host-unavailable', message, { next }));
}

function suggestRoot(name: string, root: string): string | undefined {
  const isInProject = !isAbsolute(name) && existsSync(join(root, name));
  return isInProject ? `Write "${join('{root}', name)}" for the file in the project.` : undefined;
}

/** The paths among the arguments. Never the whole project, which holds the samples. */
function listArguments(argv: string[], root: string): string[] {
  return argv
    .slice(1)
    .flatMap((word) => [word.replace(/^-[\w-]+=/, ''), ...listProjectPaths(word, root)])
    .filter((path) => isAbsolute(path) && existsSync(path))
    .map((path) => resolve(path))
    .filter((path) => !`${root}${sep}`.startsWith(join(realpathSync(path), sep)))
    .flatMap((path) => [path, ...listInstallation(path)]);
}

/** Paths inside a longer argument, such as the script of `sh -c`. */
function listProjectPaths(word: string, root: string): string[] {
  return word
    .split(root)
    .slice(1)
    .map((rest) => root + (/^\/[^\s"';|&<>)]*/.exec(rest)?.[0] ?? ''));
}

function explainEnd(name: string, result: ProcessResult, remedy = ''): SessionEnd {
  if (result.aborted) return { status: 'interrupted' };
  if (result.timedOut) return { status: 'timeout' };
  if (result.startError) return fail('startup', `${name} did not start: ${result.startError}. ${remedy}`.trim());
  if (result.exitCode === 0) return { status: 'completed' };
  const words = lastWords(result.stderr) || lastWords(result.stdout);
  return fail('host', `${name} ${describeExit(result)}${words ? `: ${words}` : '.'}`);
}
