import { homedir, tmpdir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { PACKAGE_ROOT } from '../common/version.ts';
import { requireGit } from '../git/require.ts';
import type { Judge } from '../grading/judge/open.ts';
import { type Machine, type MachineOptions, openMachine } from '../machine/machine.ts';
import type { Folders } from '../machine/view.ts';
import { Workspace } from '../sandbox/workspace.ts';
import { createRedactor, type Redactor } from '../store/redact.ts';
import { type Purpose, scriptEnvironment } from './environment.ts';
import { findSecrets, listOwnSecrets, type SecretSources } from './secrets.ts';

export interface RunContextOptions extends Omit<MachineOptions, keyof Folders> {
  /** The commands are a stranger's, so setup gets as little of the user's environment as a check. */
  untrusted?: boolean;
  signal?: AbortSignal;
}

/** What everything that grades has in common: `eval`, `verify`, `regrade` and `packs audit`. */
export interface RunContext {
  workspace: Workspace;
  machine: Machine;
  signal: AbortSignal;
  untrusted?: boolean;
  /** Redacts a host's credentials from now on. The list may grow. */
  watchSecrets(secrets: readonly string[]): void;
  /** Redacts, from now on, the credentials that a harness holds and those among the named variables. */
  learnSecrets(sources: SecretSources): void;
  createRedactor(sandbox?: string): Redactor;
  /** For setup or a check, with a HOME in `folder`. */
  createEnvironment(purpose: Purpose, folder: string): Record<string, string>;
  /** Set by a command that has checks to judge, and a judge for them. */
  judge?: Judge;
  close(): Promise<void>;
}

export async function openRunContext({ untrusted, signal, ...options }: RunContextOptions): Promise<RunContext> {
  requireGit();
  const { root } = options;
  const workspace = new Workspace(root);
  const folders = { workspace: workspace.root, lent: workspace.createFolder(), caches: workspace.createFolder() };
  const machine = await openMachine({ ...options, ...folders }).catch((thrown) => {
    workspace.close();
    throw thrown;
  });
  const inherit = !machine.confines('script') && !untrusted;
  const hostSecrets: (readonly string[])[] = [];
  const ownSecrets = listOwnSecrets();
  // Setup inherits TMPDIR. The usual ones are ordinary text, which says nothing of the machine.
  const temporary = [resolve(tmpdir()), dirname(workspace.root)].filter(
    (path) => !/^(\/private)?(\/var)?\/tmp$/.test(path),
  );
  const places = {
    ...Object.fromEntries([...temporary, workspace.root].map((path) => [path, '<temp>'])),
    [homedir()]: '~',
    [PACKAGE_ROOT]: '<trialbook>',
    [root]: '<project>',
  };
  const context: RunContext = {
    workspace,
    machine,
    untrusted,
    signal: signal ?? new AbortController().signal,
    watchSecrets: (secrets) => void hostSecrets.push(secrets),
    learnSecrets: (sources) => void ownSecrets.push(...findSecrets(sources)),
    createRedactor: (sandbox) =>
      createRedactor([...hostSecrets.flat(), ...ownSecrets], sandbox ? { ...places, ...nameSandbox(sandbox) } : places),
    createEnvironment: (purpose, folder) =>
      scriptEnvironment(purpose, folder, { secrets: hostSecrets.flat(), inherit }),
    async close() {
      await context.judge?.close();
      workspace.close();
    },
  };
  return context;
}

/** A host may name folders after the sandbox, with a dash for each other character. */
function nameSandbox(path: string): Record<string, string> {
  return { [path]: '<sandbox>', [path.replace(/[^A-Za-z\d]/g, '-')]: '<sandbox>' };
}
