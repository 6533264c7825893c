import { mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { LIMITS } from '../common/limits.ts';
import { isWithin } from '../common/safe-path.ts';
import { formatCommand, formatDuration } from '../common/units.ts';
import { dropNoise, lastWords } from '../hosts/session/words.ts';
import { visitWithPauses } from '../process/pause.ts';
import type { ProcessResult } from '../process/run.ts';
import type { Baseline, Listing } from '../sandbox/baseline.ts';
import { listSandbox, readBaseline, rereadIgnored } from '../sandbox/baseline.ts';
import { cloneFolder } from '../sandbox/copy.ts';
import { claimFolder } from '../sandbox/overlay.ts';
import { findOwnPath, replaceBytes, rewriteEntry } from '../sandbox/relocate.ts';
import { removeFolder } from '../sandbox/remove.ts';
import { makeRepository } from '../sandbox/repository.ts';
import type { Template } from '../sandbox/template.ts';
import { locateSandbox } from '../sandbox/workspace.ts';
import type { Task } from '../schema/scenario.ts';
import { SETUP_TIMEOUT_MS } from '../schema/scenario.ts';
import type { Note, Trial } from '../schema/trial.ts';
import type { Redactor } from '../store/redact.ts';
import type { RunContext } from './context.ts';

export class SetupFailure extends Error {}

/** A sandbox after setup. */
export interface SetupResult {
  baseline: Baseline;
  facts: Pick<Trial, 'setupMs' | 'sharedSetup'>;
  warnings: Note[];
}

/** What the one run of a shared setup left. */
interface Original {
  parent: string;
  /** The files that hold its path. */
  ownPaths: string[];
  /** Absent when a file that counts holds its path, so that each copy has a commit and a baseline of its own. */
  baseline?: Baseline;
  setupMs: number;
  warnings: Note[];
}

const SLOW_MS = 2000;

const SLOW: Note = {
  code: 'slow-setup',
  message:
    'Setup ran again for every trial. If it only writes files in the sandbox, add "setupOnce": true to the task.',
};

const LEFT_RUNNING: Note = {
  code: 'setup-left-processes',
  message:
    'Setup left a program running, which was stopped. To keep a server up for the trial, put it in task.services.',
};

/**
 * A setup command on one template. Scenarios that have both in common share it. If `isVaried`, each sandbox is changed
 * before its commit, so that git does not show what was changed, and there may be no command.
 */
export class Setup {
  /** The paths whose content some check asks about, even if they are ignored. */
  readonly watched: string[] = [];
  readonly #context: RunContext;
  readonly #template: Template;
  readonly #argv: string[];
  readonly #isOnce: boolean;
  readonly #isVaried: boolean;
  readonly #afterCommit?: (folder: string) => Promise<void>;
  #original?: Promise<Original | Note>;

  constructor(
    context: RunContext,
    template: Template,
    { setup = [], setupOnce = false }: Task,
    afterCommit?: (folder: string) => Promise<void>,
    isVaried = false,
  ) {
    this.#isVaried = isVaried;
    this.#afterCommit = afterCommit;
    this.#context = context;
    this.#template = template;
    this.#argv = setup;
    this.#isOnce = setupOnce;
  }

  /** Makes a sandbox in the empty folder `parent`. */
  async fill(parent: string, vary?: (folder: string) => void): Promise<SetupResult> {
    if (this.#argv.length === 0) {
      await this.#template.copyTo(locateSandbox(parent));
      return { baseline: await this.#settle(parent, { vary }), facts: {}, warnings: [] };
    }
    if (this.#isOnce) this.#original ??= this.#makeOriginal();
    const original = await this.#original;
    if (original && 'parent' in original) return this.#copy(original, parent, vary);
    const { setupMs, warnings } = await this.#run(parent);
    const hint = original ?? (setupMs > SLOW_MS ? SLOW : []);
    return { baseline: await this.#settle(parent, { vary }), facts: { setupMs }, warnings: warnings.concat(hint) };
  }

  /** Removes what a shared setup left. No sandbox may be made after this. */
  async close(): Promise<void> {
    const original = await this.#original;
    if (original && 'parent' in original) await removeFolder(original.parent);
  }

  /** Returns the reason when no copy would work. */
  async #makeOriginal(): Promise<Original | Note> {
    const parent = this.#context.workspace.createFolder();
    const result = await this.#run(parent);
    const [{ paths, obstacle }, listing] = await Promise.all([findOwnPath(parent), this.#list(parent)]);
    if (obstacle) {
      await removeFolder(parent);
      return { code: 'setup-not-shared', message: `Setup ran for every trial despite setupOnce: ${obstacle}.` };
    }
    const isAlike = !this.#isVaried && listInSandbox(paths).every((path) => listing.ignored.has(path));
    return {
      ...result,
      parent,
      ownPaths: paths,
      baseline: isAlike ? await this.#settle(parent, { known: listing }) : undefined,
    };
  }

  async #copy(
    { parent: source, ownPaths, baseline, setupMs, warnings }: Original,
    parent: string,
    vary?: (folder: string) => void,
  ): Promise<SetupResult> {
    await cloneFolder(source, parent);
    await visitWithPauses(ownPaths, (path) =>
      rewriteEntry(join(parent, path), (content) => replaceBytes(content, source, parent)),
    );
    const own = baseline
      ? rereadIgnored(locateSandbox(parent), baseline, listInSandbox(ownPaths))
      : await this.#settle(parent, { vary });
    return { baseline: own, facts: { setupMs, sharedSetup: true }, warnings };
  }

  async #run(parent: string): Promise<{ setupMs: number; warnings: Note[] }> {
    const context = this.#context;
    const [folder, home] = [locateSandbox(parent), join(parent, 's')];
    await this.#template.copyTo(folder);
    mkdirSync(home);
    const result = await context.machine.createLauncher('script', { writable: [folder, home], network: true }).run({
      argv: this.#argv,
      cwd: folder,
      env: context.createEnvironment('setup', home),
      timeoutMs: SETUP_TIMEOUT_MS,
      maxOutputBytes: LIMITS.storedFileBytes,
      signal: context.signal,
    });
    if (result.exitCode !== 0 || result.timedOut) {
      throw new SetupFailure(describeFailure(this.#argv, result, context.createRedactor(folder)));
    }
    claimFolder(folder);
    return { setupMs: result.durationMs, warnings: result.leftovers ? [LEFT_RUNNING] : [] };
  }

  #list(parent: string): Promise<Listing> {
    const { rules, baseline } = this.#template;
    return listSandbox(this.#context.workspace, locateSandbox(parent), rules, baseline.tree);
  }

  /** Commits what setup left, and takes the baseline. */
  async #settle(
    parent: string,
    { known, vary }: { known?: Listing; vary?: (folder: string) => void },
  ): Promise<Baseline> {
    const folder = locateSandbox(parent);
    vary?.(folder);
    const { rules, baseline, blobs } = this.#template;
    const listing = known ?? (await this.#list(parent));
    const launcher = this.#context.machine.createLauncher('script', { writable: [folder], network: false });
    await makeRepository(folder, {
      rules,
      forced: listing.forced,
      launcher,
    });
    await this.#afterCommit?.(folder);
    return readBaseline(folder, this.#afterCommit ? await this.#list(parent) : listing, {
      baseline,
      blobs,
      watched: this.watched,
    });
  }
}

/** How a setup command or a service ended, with the end of what it printed. */
export function describeFailure(argv: string[], result: ProcessResult, redactor: Redactor): string {
  const ending = result.timedOut
    ? `ran for more than ${formatDuration(SETUP_TIMEOUT_MS)}`
    : `exited ${result.exitCode ?? 'on a signal'}`;
  const printed = redactor.text(`${result.stdout}\n${result.stderr}`);
  const output = lastWords(dropNoise(printed), 1000);
  return result.startError ?? `${formatCommand(argv)} ${ending}${output && `: ${output}`}`;
}

function listInSandbox(paths: string[]): string[] {
  const folder = locateSandbox('');
  return paths.flatMap((path) => (isWithin(folder, path) ? relative(folder, path) : []));
}
