import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Diagnostic, EnvironmentError, error } from '../../common/diagnostic.ts';
import { ignoreFailure } from '../../common/failures.ts';
import { type Fields, string } from '../../common/json.ts';
import { isWithin } from '../../common/safe-path.ts';
import type { Launcher } from '../../machine/launcher.ts';
import { addSecrets, findSecretFields, findSecretVariables } from '../../secrets/find.ts';
import type { Adapter, ScriptedAdapter } from '../adapter.ts';
import type { Cloud } from '../cloud.ts';
import { findCloudSecrets, linkCloudLogin } from '../cloud.ts';
import type { Installation } from '../definition.ts';
import type { Environment } from '../environment.ts';
import { createHome, passWithoutProviders } from '../environment.ts';
import type { Links } from '../files.ts';
import { linkKeychain, placeLinks, readFields } from '../files.ts';
import type { HostRequest, Session, SessionRequest } from '../host.ts';
import { createLauncher, listInstallation } from '../installation.ts';
import type { KeyFile } from '../key-helper.ts';
import { isScripted } from '../scripted/name.ts';
import type { Protocol } from '../scripted/server.ts';

/** What a host's sessions take from the user: how they reach a model, and which. */
export interface Login {
  env: Environment;
  /** The user's settings that name the provider, in the host's own form. */
  settings: Fields;
  /** The files of a stored login, from a session's HOME to the user's own. */
  links: Links;
  /** The login may lie in the macOS Keychain. */
  usesKeychain?: boolean;
  /** Where the user's own command puts its keys. */
  keyFile?: KeyFile;
  cloud?: Cloud;
  warnings?: Diagnostic[];
  model?: string;
  modelSource?: string;
  effort?: string;
}

/** A session's HOME, and what its host is started with. */
export interface Home {
  path: string;
  program: string;
  env: Environment;
  launcher: Launcher;
  /** Writes a file that only the user can read, and returns its path. */
  write(name: string, content: string | Buffer): string;
}

/** What sets one host apart among those that keep all their state in HOME. */
export interface LoggedHost {
  installation: Installation;
  protocol: Protocol;
  /** Refuses with the remedy if no trial could run. */
  findLogin(): Login | Promise<Login>;
  /** With the scripted model at `url`. */
  createScriptedLogin(url: string): Pick<Login, 'env' | 'settings' | 'model'>;
  /** The harness's files that it reads unasked, and the prompt of the session's agent. */
  expect: ScriptedAdapter['expect'];
  /** What a confined session needs besides the program and the login. */
  readable?: string[];
  start(login: Login, home: Home, request: SessionRequest): Session['send'];
}

export async function openLoggedHost(host: LoggedHost, request: HostRequest): Promise<Adapter> {
  const login = isScripted(request.model) ? undefined : await host.findLogin();
  const env = login?.env ?? passWithoutProviders(request.env);
  const secrets = [...findSecretVariables(env, request.env), ...findSecretFields(login?.settings)];
  // A host may refresh its login during any session.
  const readStoredSecrets = (): void =>
    addSecrets(secrets, [
      ...(login?.links ?? []).flatMap(([, file]) => findSecretFields(readFields(file))),
      ...(login?.keyFile?.keys ?? []),
      ...findCloudSecrets(login?.cloud, env),
    ]);
  readStoredSecrets();

  const openSession = async (chosen: Login, session: SessionRequest): Promise<Session> => {
    const folders = createHome(session.state);
    const locate = (name: string): string => join(folders.HOME, name);
    const links: Links = [...chosen.links, ...(chosen.usesKeychain ? linkKeychain() : [])].flatMap(
      ([name, file]): Links => (existsSync(file) ? [[locate(name), file]] : []),
    );
    const cloud = linkCloudLogin(chosen.cloud, folders.HOME);
    const unlink = placeLinks([...links, ...cloud]);
    const written: string[] = [];
    const home: Home = {
      path: folders.HOME,
      program: host.installation.program,
      env: { ...chosen.env, ...host.installation.env, ...folders },
      launcher: createLauncher(session, {
        readable: [
          ...listInstallation(host.installation.program),
          ...(host.readable ?? []),
          ...(chosen.keyFile ? [chosen.keyFile.folder] : []),
        ],
        // A cloud's tools write to their folder when they refresh a token.
        writable: [...links, ...cloud].map(([, target]) => target),
      }),
      write(name, content) {
        mkdirSync(dirname(locate(name)), { recursive: true });
        writeFileSync(locate(name), content, { mode: 0o600 });
        written.push(locate(name));
        return locate(name);
      },
    };
    return {
      send: host.start(chosen, home, session),
      async close() {
        unlink();
        // They may hold a key, and `--keep` keeps this folder.
        for (const file of written) ignoreFailure(() => rmSync(file));
        readStoredSecrets();
      },
    };
  };
  const openScripted = (session: SessionRequest, url: string): Promise<Session> => {
    const scripted = host.createScriptedLogin(url);
    return openSession({ ...scripted, env: { ...env, ...scripted.env }, links: [] }, session);
  };

  return {
    model: login?.model,
    modelSource: login?.modelSource,
    effort: login?.effort,
    secrets,
    warnings: login?.warnings ?? [],
    isBookkeeping: () => false,
    close: async () => login?.keyFile?.close(),
    openSession: (session) => openSession(login as Login, session),
    scripted: { protocol: host.protocol, openSession: openScripted, expect: host.expect },
  };
}

/** The model that was asked for, or else the first default that is set, each with the place that it comes from. */
export function chooseModel(
  { model }: HostRequest,
  defaults: [source: string, name: unknown][],
): Pick<Login, 'model' | 'modelSource'> {
  const [modelSource, name] = defaults.find(([, value]) => string(value)) ?? [];
  return model ? { model } : { model: string(name), modelSource };
}

export function refuseSignIn(message: string, next: string): EnvironmentError {
  return new EnvironmentError(error('eval-host-unauthenticated', message, { next }));
}

/** Whether the harness has this file, or any in this folder. */
export function harnessHas({ harness }: SessionRequest, ...places: string[]): boolean {
  return harness.files.some(({ path }) => places.some((place) => isWithin(place, path)));
}
