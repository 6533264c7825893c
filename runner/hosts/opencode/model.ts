import { join } from 'node:path';
import { EnvironmentError, error, suggest } from '../../common/diagnostic.ts';
import { fields } from '../../common/json.ts';
import { findSecretFields } from '../../secrets/find.ts';
import { askHost } from '../ask.ts';
import type { HostRequest } from '../host.ts';
import { lastWords } from '../session/words.ts';
import { type LaunchSettings, prepareLaunch } from './launch.ts';
import { findLogin } from './login.ts';

const SIGN_IN = 'Run "opencode auth login", or set the provider\'s key, such as ANTHROPIC_API_KEY.';
const IMPORT = 'OpenCode 2 has not imported the logins of OpenCode 1: starting it once may be enough.';
const NO_MODEL = 'No model is set, and you have no default model in OpenCode.';
const SCRIPTED = '--model scripted needs no account.';

/** Refuses unless `model` is among those that OpenCode can reach. Left to itself it would choose a hosted one. */
export function checkModel(setup: LaunchSettings, model: string | undefined, models: string[] | undefined): string {
  if (!models) {
    // The first trial then tells whether the model can be reached.
    if (model) return model;
    throw refuse('eval-model-not-set', NO_MODEL, 'Pass --model, or set eval.model. "opencode models" lists them.');
  }
  const signIn = hasOldLogin(setup) ? `${SIGN_IN} ${IMPORT}` : SIGN_IN;
  // OpenCode lists its own free models to everyone.
  const own = models.filter((name) => !name.startsWith('opencode/') || hasKey(setup, 'opencode'));
  if (model === undefined) {
    if (own.length === 0) {
      throw refuse('eval-host-unauthenticated', 'OpenCode is not signed in to any provider.', `${signIn} ${SCRIPTED}`);
    }
    const next = `Pass --model, or set eval.model. ${listChoices(own)}`;
    throw refuse('eval-model-not-set', NO_MODEL, next);
  }
  const name = model.replace(/#.*/, '');
  const provider = findProvider(name);
  const isKnown = models.some((other) => findProvider(other) === provider);
  // Any settings make a provider count as connected, but these two serve nothing without a key.
  const lacksKey = ['anthropic', 'openai'].includes(provider) && !hasKey(setup, provider);
  if (name.includes('/') && (!isKnown || lacksKey)) {
    const others = own.filter((other) => findProvider(other) !== provider);
    const next = `${signIn} ${others.length > 0 ? listChoices(others) : SCRIPTED}`;
    const message = `OpenCode is not signed in to "${provider}", the provider of ${model}.`;
    throw refuse('eval-host-unauthenticated', message, next);
  }
  if (models.includes(name)) return model;
  const whole = models.find((other) => other.endsWith(`/${name}`));
  const next = whole ? `Did you mean "${whole}"?` : suggest(name, own.length > 0 ? own : models);
  throw refuse('eval-model-unavailable', `OpenCode has no model "${model}".`, next);
}

export function findProvider(model: string): string {
  return model.split('/')[0] ?? '';
}

/** The variable that by convention holds a provider's key. */
export function nameKeyVariable(provider: string): string {
  return `${provider.toUpperCase().replace(/\W/g, '_')}_API_KEY`;
}

/** As for a trial. Undefined when the machine is too busy: version 2 gives itself five seconds to find its providers. */
export async function listModels(
  setup: LaunchSettings,
  request: HostRequest,
  tries = 4,
): Promise<string[] | undefined> {
  const { scratch, signal } = request;
  const cwd = join(scratch, 'models');
  const launch = prepareLaunch(setup, cwd);
  const result = await askHost(launch.command('models'), { cwd, env: launch.env, signal });
  launch.unlink();
  signal.throwIfAborted();
  if (result.exitCode === 0) return result.stdout.match(/^[^\s/]+\/\S.*$/gm) ?? [];
  if (/did not finish activating/.test(result.stderr + result.stdout)) {
    return tries > 1 ? listModels(setup, request, tries - 1) : undefined;
  }
  const message = `OpenCode could not list its models: ${lastWords(result.stderr || result.stdout, 1000)}`;
  throw refuse('eval-host-unavailable', message, 'Run "opencode models", and correct what it reports.');
}

function hasKey({ login, env, providers }: LaunchSettings, provider: string): boolean {
  const settings = [fields(providers, 'provider', provider), fields(providers, 'providers', provider)];
  const isInSettings = findSecretFields(settings).length > 0 || settings.some((one) => one.env);
  return login.providers.includes(provider) || nameKeyVariable(provider) in env || isInSettings;
}

function hasOldLogin({ major, login }: LaunchSettings): boolean {
  return major === 2 && login.providers.length === 0 && findLogin(1).providers.length > 0;
}

function listChoices(models: string[]): string {
  const more = models.length > 30 ? ', and more that "opencode models" lists' : '';
  return `You can use: ${models.slice(0, 30).join(', ')}${more}.`;
}

function refuse(code: string, message: string, next: string | undefined): EnvironmentError {
  return new EnvironmentError(error(code, message, { next }));
}
