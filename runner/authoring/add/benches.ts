import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import type { TestPlace } from '../../checks/tests/run.ts';
import { fields } from '../../common/json.ts';
import { LIMITS } from '../../common/limits.ts';
import { listPrefixes } from '../../disk/disk.ts';
import { parseFields } from '../../hosts/files.ts';
import { readStartOrNothing } from '../../process/open-file.ts';
import { copyFixture, type Fixture } from '../../sandbox/fixture.ts';
import { layFiles, removeFile } from '../../sandbox/overlay.ts';
import { removeFolder } from '../../sandbox/remove.ts';
import { walkFolder } from '../../sandbox/scan.ts';
import type { FileContent } from '../../schema/files.ts';
import { fingerprint } from '../../schema/fingerprint.ts';
import type { RunContext } from '../../trial/context.ts';
import type { ScenarioInputs } from '../../trial/inputs.ts';
import { openSandbox, type PreparedScenario, prepareScenarios, type Sandbox } from '../../trial/prepare.ts';
import { takePort } from '../../trial/services.ts';

/** A sandbox with a project's packages installed, in which one commit after another is tried. */
export interface Bench extends TestPlace {
  /** Leaves the installed packages, and otherwise the files that a trial would start with. */
  reset(): void;
}

/** The files that say which packages to install. */
export const LOCKS =
  /(^|\/)(package(-lock)?\.json|(pnpm-lock|pnpm-workspace)\.yaml|(yarn|uv|poetry|Cargo)\.lock|pyproject\.toml|setup\.(py|cfg)|[\w-]*requirements[\w-]*\.txt|go\.(mod|sum)|\.npmrc|\.yarnrc\.yml|[^/]+\.patch)$/;

/** What an install makes of the lock file alone. Anything else may have been built from that commit's code. */
const PACKAGES = /(^|\/)(node_modules|\.venv|\.yarn|\.pnp\.[\w.]+|__pycache__|[^/]+\.egg-info|Cargo\.lock)(\/|$)/;

const INSTALLS = /ependencies$|^(workspaces|overrides|resolutions|packageManager|pnpm)$/;

/** One install, and the sandboxes that were copied from it. */
interface Install {
  prepared: PreparedScenario;
  free: Sandbox[];
  /** The topmost paths that setup made. */
  made: Set<string>;
  users: number;
}

/** Lends `atOnce` sandboxes at a time, and installs once for the commits that have the same lock file. */
export class Benches {
  readonly #context: RunContext;
  readonly #harness: readonly FileContent[];
  readonly #limit: LimitFunction;
  readonly #installs = new Map<string, Promise<Install>>();
  readonly #finished = new Map<string, Install>();

  constructor(context: RunContext, harness: readonly FileContent[], atOnce: number) {
    this.#limit = pLimit(atOnce);
    this.#context = context;
    this.#harness = harness;
  }

  async lend<Result>(inputs: ScenarioInputs, use: (bench: Bench) => Promise<Result>): Promise<Result> {
    const key = fingerprintInstall(inputs);
    const first = this.#installs.get(key) ?? this.#install(inputs, key);
    this.#installs.set(key, first);
    const shared = await first;
    const fits = shared.prepared.scenario === inputs.scenario || [...shared.made].every((path) => PACKAGES.test(path));
    const install = fits ? shared : await this.#install(inputs, inputs.scenario.name);
    install.users++;
    return this.#limit(async () => {
      const sandbox =
        install.free.pop() ?? (await openSandbox(install.prepared, this.#context.workspace.createFolder()));
      return use(await this.#open(sandbox, install.made, inputs.fixture)).finally(() => install.free.push(sandbox));
    }).finally(() => install.users--);
  }

  async #install(inputs: ScenarioInputs, key: string): Promise<Install> {
    // Commits come in order, so an install that none is using is seldom wanted again, and each may be a gigabyte.
    const idle = [...this.#finished].filter(([, { users }]) => users === 0);
    for (const [name] of idle) for (const map of [this.#finished, this.#installs]) map.delete(name);
    for (const [, { free, prepared }] of idle)
      await Promise.all([prepared.setup?.close(), ...free.map(({ parent }) => removeFolder(parent))]);

    const [prepared] = (await prepareScenarios(this.#context, [inputs], this.#harness)) as [PreparedScenario];
    const sandbox = await openSandbox(prepared, this.#context.workspace.createFolder());
    const shipped = new Set([...prepared.template.baseline.tree.keys()].flatMap(listPrefixes));
    const made = new Set(
      [...sandbox.baseline.tree.keys()].flatMap(
        (path) => listPrefixes(path).find((prefix) => !shipped.has(prefix)) ?? [],
      ),
    );
    const install = { prepared, free: [sandbox], made, users: 0 };
    this.#finished.set(key, install);
    return install;
  }

  async #open({ folder, parent }: Sandbox, made: Set<string>, fixture: Fixture): Promise<Bench> {
    const context = this.#context;
    const home = join(parent, 'c');
    mkdirSync(home, { recursive: true });
    const env = { ...context.createEnvironment('check', home), TRIALBOOK_PORT: String(await takePort()) };
    const launcher = context.machine.createLauncher('script', { writable: [folder, home], network: false });
    return {
      sandbox: folder,
      run: (argv, timeoutMs) =>
        launcher.run({ argv, cwd: folder, env, timeoutMs, maxOutputBytes: LIMITS.outputBytes, signal: context.signal }),
      reset: () => {
        const isKept = (path: string): boolean => made.has(path) && !path.endsWith('__pycache__');
        for (const { path } of [...walkFolder(folder, isKept)]) if (path) removeFile(folder, path);
        copyFixture(fixture, folder);
        layFiles(folder, this.#harness);
      },
    };
  }
}

/** A release changes the project's own version in its lock file, and no package. */
function fingerprintInstall({ scenario, fixture }: ScenarioInputs): string {
  const read = (path: string): string => readStartOrNothing(join(fixture.folder, path), LIMITS.patchBytes).toString();
  const manifest = parseFields(read('package.json'));
  const scripts = Object.entries(fields(manifest, 'scripts')).filter(([name]) => /install$|prepare$/.test(name));
  const own = [...Object.entries(manifest).filter(([key]) => INSTALLS.test(key)), ...scripts];
  const locks = [...fixture.tree.keys()].filter((path) => LOCKS.test(path) && path !== 'package.json').sort();
  const texts = locks.map((path) => [path, read(path).replaceAll(`"version": "${manifest.version}"`, '')]);
  return fingerprint({ setup: scenario.task.setup ?? [], own, texts });
}
