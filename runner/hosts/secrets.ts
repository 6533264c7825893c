import { parse } from 'node:path/posix';
import { unescape as decodeUrl } from 'node:querystring';
import { decodeText, isBinary } from '../common/text.ts';
import type { FileContent } from '../schema/files.ts';
import type { Environment } from './environment.ts';
import { parseFields } from './files.ts';
import { parseJson } from './json.ts';
import { isOrdinary, looksGenerated, looksOpaque, readName } from './secret-signs.ts';

/**
 * Where a value was found. The less likely a place is to hold credentials, the more its name and value must show, since
 * a word that is wrongly redacted spoils every patch that has it.
 *
 * - `given`: handed to a program on purpose, as by `eval.env` or an MCP server's `env`. The value alone can decide.
 * - `provider`: a provider's variables, or a stored login. The name alone can decide.
 * - `ambient`: the rest of the environment, or of a file of settings. Only a certain name decides alone.
 * - `text`: instructions, scripts and data. Name and value must agree.
 */
type Origin = 'given' | 'provider' | 'ambient' | 'text';

/** The fields of settings that are handed to a server or a hook. */
const GIVEN_FIELD = /^(env|environment|headers|args|command|url)$|Helper$/;

/** `{env:KEY}`, `{file:path}`, `${KEY}`, `${{ secrets.KEY }}`, `$(command)` or `$KEY`. */
const REFERENCE = /\{(env|file):|\$\{(\w\w|\{)|^\$\(|^\$[A-Z_][A-Z\d_]*$/;

const ADDRESS = /\b[a-z][a-z\d+.-]{0,30}:\/\/[^\s"'`<>]+/gi;

/** `name=value`, `name: value` or `--name value`. The value is only looked at, so a pair inside it is found too. */
const PAIR =
  /(?<![\w.-])([\w.-]{1,100})(?=(=|["']?[ \t]{0,8}[:=]-?[ \t]{0,8}|(?<=--[\w-]+) (?!-))(["']?)((?:Bearer|Basic|Token) )?([^\s"'`&;,]{1,4000}))/g;

/** The credentials among a host's variables, of which the user `named` some. */
export function findSecretVariables(env: Environment, named: string[] = []): string[] {
  return Object.entries(env).flatMap(([name, value]) => {
    if (!name.endsWith('_HEADERS')) return findInValue(name, value, named.includes(name) ? 'given' : 'provider');
    const headers = [...value.matchAll(/^\s*([\w-]+)[:=](.*)$/gm)];
    return headers.flatMap(([, header = '', content = '']) => findInValue(header, content, 'given'));
  });
}

/** The credentials in an environment that nobody chose, such as Trialbook's own. */
export function findAmbientSecrets(env: Environment): string[] {
  return Object.entries(env).flatMap(([name, value]) => findInValue(name, value, 'ambient'));
}

/** The credentials in parsed JSON, such as a stored login or provider settings. */
export function findSecretFields(value: unknown): string[] {
  return findInJson('', value, 'provider');
}

/** The credentials in a file of a harness. Hosts keep their settings at the root or one folder down. */
export function findSecretsInFile({ path, content }: Pick<FileContent, 'path' | 'content'>): string[] {
  if (isBinary(content)) return [];
  const text = decodeText(content);
  const { dir, ext } = parse(path);
  const settings = /^\.jsonc?$/.test(ext) ? parseFields(text) : {};
  // As text too, for what its comments hold.
  return [...findInJson('', settings, dir.includes('/') ? 'text' : 'ambient'), ...findInside(text, 'text')];
}

/** Adds to a host's list in place, because the run holds on to that list. */
export function addSecrets(secrets: string[], more: string[]): void {
  for (const secret of more) if (!secrets.includes(secret)) secrets.push(secret);
}

function findInJson(name: string, value: unknown, origin: Origin): string[] {
  if (typeof value === 'string') return findInValue(name, value, origin);
  if (typeof value !== 'object' || value === null) return [];
  if (Array.isArray(value)) {
    // In a list of arguments, a flag names the item after it.
    const nameAt = (at: number): string => /^--[\w-]+$/.exec(value[at - 1])?.[0] ?? '';
    return value.flatMap((item, at) => findInJson(/^-/.test(item) ? '' : nameAt(at), item, origin));
  }
  return Object.entries(value).flatMap(([key, field]) =>
    findInJson(key, field, GIVEN_FIELD.test(key) ? 'given' : origin),
  );
}

/** The value itself, and the credentials inside it: in its JSON, its addresses and its pairs. */
function findInValue(name: string, whole: string, origin: Origin): string[] {
  const value = whole.trim().replace(/^(Bearer|Basic) +/i, '');
  // Whoever has such an address can post to it.
  const isWebhook = /webhook|dsn$/i.test(name) && value.startsWith('https://');
  const inner = isWebhook ? 'given' : origin;
  const json = value.startsWith('{') ? parseJson(value) : undefined;
  // A proxy is often written without a scheme.
  const text = /^[^\s/:@]*:[^\s/]+@[^\s/@]+$/.test(value) ? `http://${value}` : value;
  const words = inner === 'given' && /\s/.test(value) ? value.split(/[\s"']+/) : [];
  return [
    ...new Set([
      ...(isWebhook || isSecret(name, value, origin) ? [value] : []),
      ...(json ? findInJson('', json, origin === 'ambient' ? 'provider' : origin) : findInside(text, inner)),
      ...(json ? [] : words.filter((word) => isSecret('', word, inner))),
    ]),
  ];
}

function isSecret(name: string, value: string, origin: Origin): boolean {
  const sign = readName(name);
  if (sign === 'ordinary' || REFERENCE.test(value) || isOrdinary(value)) return false;
  if (sign === 'neutral') return origin === 'given' && !value.startsWith('{') && looksGenerated(value);
  if (origin === 'text') return looksGenerated(value) && !/[([{]/.test(value);
  return sign === 'certain' || (sign === 'likely' && origin !== 'ambient') || looksOpaque(value);
}

function findInside(text: string, origin: Origin): string[] {
  const inAddresses = [...text.matchAll(ADDRESS)].flatMap(([address]) => findInAddress(address, origin));
  const inPairs = [...text.matchAll(PAIR)].flatMap(([, name = '', separator = '', quote, scheme, rest = '']) => {
    // Without quotes, a value ends before the bracket or the sentence around it does.
    const value = quote ? rest : rest.replace(/[)\]}.]+$/, '');
    // "token: required" is prose and `f(password=argument)` is code, but `PGPASSWORD=word` is neither.
    const isAssigned =
      origin === 'text'
        ? separator === '=' && /^[A-Z\d_]+$/.test(name) && !/[([{$]/.test(value)
        : scheme || /^[= ]$/.test(separator);
    const isGenerated = origin === 'given' && readName(name) !== 'ordinary' && isSecret('', value, origin);
    return isGenerated || isSecret(name, value, isAssigned ? 'ambient' : 'text') ? value : [];
  });
  return [...inAddresses, ...inPairs].flatMap((secret) => [secret, decodeUrl(secret)]);
}

/** The password, a key in the user's place as in a Sentry DSN, or a key in the path as in a webhook. */
function findInAddress(address: string, origin: Origin): string[] {
  const [, user = '', password, path = ''] = /\/\/(?:([^/:@]*)(?::([^/]*))?@)?[^/?#]*([^?#]*)/.exec(address) ?? [];
  // Forty hexadecimal digits in a path are a commit.
  const segments = origin === 'given' ? path.split('/').filter((part) => !/\b[\da-f]{40}\b/.test(part)) : [];
  return [
    ...(password && isSecret('password', password, 'ambient') && !/^[{$]/.test(password) ? [password] : []),
    ...[user, ...segments].filter((part) => isSecret('', part, 'given')),
  ];
}
