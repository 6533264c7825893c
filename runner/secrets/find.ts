import { parse } from 'node:path/posix';
import { unescape as decodeUrl } from 'node:querystring';
import { parseJson } from '../common/json.ts';
import { decodeText, isBinary } from '../common/text.ts';
import type { FileContent } from '../schema/files.ts';
import { locateSecrets } from './locate.ts';
import type { Origin } from './named.ts';
import { isOrdinary, looksGenerated, looksOpaque, readName } from './signs.ts';

/** `provider` is a provider's variables or a stored login, where a name such as `key` is enough. */
type ValueOrigin = Origin | 'provider';

/** The fields of settings that are handed to a server or a hook. */
const GIVEN_FIELD = /^(env|environment|args|command|query_params)$|(headers|url|helper)$/i;

const SETTINGS_FILE =
  /(^|\/)(\.env[^/]*|\.[\w-]+rc|\.(pgpass|git-credentials|s3cfg|dev\.vars)|credentials|config|kubeconfig|id_[a-z\d]+|Dockerfile)$|\.(env|jsonc?|toml|ya?ml|ini|cfg|cnf|conf|config|properties|tfvars|tfstate|xml|plist|pem|key)(\.(local|dist|bak))?$|(^|\/)\.?secrets?\//;

/** These have the format of settings, but hold labels and hashes. */
const DATA_FILE = /(^|\/)(_?locales?|i18n|l10n|langs?|translations?|messages)[/._]|[.-](lock|shrinkwrap|schema)\.\w+$/;

/** The credentials among a host's variables, of which the user `named` some. */
export function findSecretVariables(env: Record<string, string>, named: string[] = []): string[] {
  return Object.entries(env).flatMap(([name, value]) => {
    if (!name.endsWith('_HEADERS')) return findInValue(name, value, named.includes(name) ? 'given' : 'provider');
    const headers = [...value.matchAll(/^\s*([\w-]+)[:=](.*)$/gm)];
    return headers.flatMap(([, header = '', content = '']) => findInValue(header, content, 'given'));
  });
}

/** The credentials in parsed data: by default a stored login or a provider's settings. */
export function findSecretFields(value: unknown, origin: ValueOrigin = 'provider'): string[] {
  return findInData('', value, origin);
}

/** The credentials in a file of any format. Hosts keep their settings at the root of a harness or one folder down. */
export function findSecretsInFile(
  { path, content }: Pick<FileContent, 'path' | 'content'>,
  isHarness = false,
): string[] {
  if (isBinary(content)) return [];
  const text = decodeText(content);
  const { dir, name, base, ext } = parse(path);
  // Such as `master.key` or `secrets/db_password.txt`, which hold nothing else.
  const whole = /^\S{8,4000}\n?$/.test(text) && !/[=:]./.test(text.replace(/=+\n?$/, ''));
  const alone = whole
    ? findInValue(ext === '.key' ? base : name, text, /\bsecrets?$/.test(dir) ? 'given' : 'settings')
    : [];
  if (!isSettingsFile(path)) return [...alone, ...findInText(text, 'text')];
  const isGiven =
    /^\.env|\.env$/.test(base) ||
    /\bmcp_?servers\b/i.test(text) ||
    (isHarness && !dir.includes('/') && base !== 'package.json');
  return [...alone, ...findInText(text, isGiven ? 'given' : 'settings')];
}

export function isSettingsFile(path: string): boolean {
  return SETTINGS_FILE.test(path) && !DATA_FILE.test(path);
}

/** Adds to a host's list in place, because the run holds on to that list. */
export function addSecrets(secrets: string[], more: string[]): void {
  for (const secret of more) if (!secrets.includes(secret)) secrets.push(secret);
}

function findInData(name: string, value: unknown, origin: ValueOrigin): string[] {
  if (typeof value === 'string') {
    if (origin !== 'text') return findInValue(name, value, origin);
    return findInText(/^\S{1,4000}$/.test(value) ? `${name}: '${value}'` : value, origin);
  }
  if (typeof value !== 'object' || value === null) return [];
  if (Array.isArray(value)) {
    // In a list of arguments, a flag names the item after it.
    const isCommand = value.length > 1 && value.every((item) => typeof item === 'string');
    const named = isCommand ? [value.join(' '), JSON.stringify(value)] : [];
    return [
      ...named.flatMap((line) => findInText(line, origin === 'text' ? origin : 'settings')),
      ...value.flatMap((item) => findInData('', item, origin)),
    ];
  }
  return Object.entries(value).flatMap(([key, field]) =>
    findInData(key, field, origin === 'provider' && GIVEN_FIELD.test(key) ? 'given' : origin),
  );
}

/** The value itself, and the credentials inside it. */
function findInValue(name: string, whole: string, origin: ValueOrigin): string[] {
  const value = whole.trim().replace(/^(Bearer|Basic) +/i, '');
  const data = value.startsWith('{') ? parseJson(value) : undefined;
  // Whoever has such an address can post to it.
  const isWebhook = /webhook|dsn$/i.test(name) && value.startsWith('https://');
  // A proxy is often written without a scheme.
  const text = /^[^\s/:@]*:[^\s/]+@[^\s/@]+$/.test(value) ? `http://${value}` : value;
  const isGiven = isWebhook || (origin === 'given' && readName(name) !== 'ordinary');
  return [
    ...new Set([
      ...(isWebhook || isSecret(name, value, origin) ? [value] : []),
      ...(data
        ? findInData('', data, origin === 'given' ? origin : 'provider')
        : findInText(text, isGiven ? 'given' : 'settings')),
    ]),
  ];
}

function isSecret(name: string, value: string, origin: ValueOrigin): boolean {
  const sign = readName(name);
  if (sign === 'ordinary' || isOrdinary(value)) return false;
  if (sign === 'neutral') return origin === 'given' && looksGenerated(value);
  if (sign === 'password' || sign === 'certain') return true;
  return (sign === 'likely' && origin !== 'settings') || looksOpaque(value);
}

function findInText(text: string, origin: Origin): string[] {
  const found = locateSecrets(text, origin).map((span) => text.slice(...span));
  // As its program reads it, too: out of an address, or out of a quoted string.
  const unquote = (secret: string): string => String(parseJson(`"${secret}"`) ?? secret);
  return [...new Set(found.flatMap((secret) => [secret, decodeUrl(secret), unquote(secret)]))];
}
