import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Fields } from '../../common/json.ts';
import { type Launcher, LOCAL } from '../../machine/launcher.ts';
import { type Cloud, linkCloudLogin } from '../cloud.ts';
import { createHome, type Environment } from '../environment.ts';
import { placeLinks } from '../files.ts';
import type { SessionRequest } from '../host.ts';
import { createLauncher, listInstallation } from '../installation.ts';
import type { Login } from './login.ts';
import { mirrorLogins } from './mirror.ts';
import { seedFolder } from './seed.ts';
import { findUserFolder } from './user.ts';

/** What all of a run's sessions share. */
export interface LaunchSettings {
  program: string;
  major: 1 | 2;
  /** The project's root. */
  root: string;
  env: Environment;
  /** The provider part of the configuration. */
  providers: Fields;
  login: Login;
  /** What a session's database starts as, when logins have to be put into it. */
  emptyDatabase?: string;
  cloud?: Cloud;
  /** A catalogue of models in place of the one that is built in. */
  catalogue?: string;
}

export interface Launch {
  env: Environment;
  launcher: Launcher;
  database: string;
  /** The command line of one of OpenCode's subcommands. */
  command(...words: string[]): string[];
  unlink(): void;
}

/** Prepares a HOME in `folder` in which OpenCode finds the user's login and nothing else of theirs. */
export function prepareLaunch(setup: LaunchSettings, folder: string, session?: SessionRequest): Launch {
  const { program, major, login, emptyDatabase, catalogue } = setup;
  const home = createHome(folder);
  const { HOME } = home;
  const cloud = linkCloudLogin(setup.cloud, HOME);
  const unlink = placeLinks([...login.link(HOME), ...cloud]);
  if (major === 1) seedFolder(join(HOME, '.config/opencode'));
  // Version 1 downloads ripgrep when it finds none, and would do so again in every trial.
  const tools = [join(findUserFolder('cache'), 'bin')].filter((bin) => existsSync(join(bin, 'rg')));
  const database = join(folder, 'opencode.db');
  const endMirror = login.database && emptyDatabase ? mirrorLogins(login.database, emptyDatabase, database) : undefined;
  const inherited = Object.entries(setup.env).filter(([name]) => !/^XDG_|^OPENCODE_CONFIG/.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    PATH: [setup.env.PATH, ...tools].join(delimiter),
    ...home,
    OPENCODE_DB: database,
    OPENCODE_CONFIG_CONTENT: JSON.stringify(setup.providers),
    // Version 2 would otherwise read every folder above the sandbox.
    OPENCODE_DISABLE_PROJECT_CONFIG: '1',
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    ...(catalogue && { OPENCODE_MODELS_PATH: catalogue }),
  };
  const access = {
    readable: [...listInstallation(program), ...tools.map((bin) => join(bin, 'rg')), ...(catalogue ? [catalogue] : [])],
    writable: [...login.files, ...cloud.map(([, target]) => target)],
  };
  const launcher = session ? createLauncher(session, access) : LOCAL;
  return {
    env,
    database,
    unlink() {
      unlink();
      endMirror?.();
    },
    // Without --standalone, version 2 leaves a service running that keeps this environment.
    command: (...words) => [program, ...words, ...(major === 2 ? ['--standalone'] : [])],
    launcher,
  };
}
