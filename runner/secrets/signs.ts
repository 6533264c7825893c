// What a name and a value each say about being a credential. Their callers weigh that with where they were found.

import { readFileSync } from 'node:fs';
import wordList from 'word-list';

/** People choose a `password`. `certain` names hold only keys. `possible` ones also hold settings, as in `TOKEN_TYPE`. */
export type NameSign = 'password' | 'certain' | 'likely' | 'possible' | 'neutral' | 'ordinary';

const NAME_SIGNS: [NameSign, RegExp][] = [
  ['password', /(password|passwd|passphrase|(^|_|require|store|key|db|ssh)pass|(^|_)pwd|_pw)$/],
  [
    'certain',
    /(token|secret|credentials?|authorization|(api|access|account|private|secret|master|signing|encryption)_?key|(^|_)pat|^_auth|secret_key_base|key_data)$|bearer_token/,
  ],
  [
    'ordinary',
    /(^|_)(sha\d*|hash|digest|integrity|checksum|commit|rev|revision|version|model|region|bucket|(sort|partition|primary|cache|public|publishable)_?key)$/,
  ],
  ['likely', /(key|key_?id|cookie|(^|_)auth|^access|^refresh)$/],
  ['possible', /password|(^|_)(key|apikey|token|secret|auth|credentials?|sig|signature|salt)(_|$)/],
];

/** The words that defaults, examples and tests make their passwords of. */
const STOCK = [
  'pass(word|wd|phrase)?|pwd?|secret|token|key|api|auth|access|refresh|credentials?|user(name)?|admin|root|guest|login',
  'test(ing)?|dev(elopment)?|local(host)?|prod(uction)?|staging|example|sample|demo|default|dummy|fake|mock|placeholder',
  'my|your|some|new|old|bad|wrong|(in)?valid|foo|bar|baz|abc|xyz|hello|world|none|null|nil|empty|unused|undefined|string',
  'postgres(ql)?|mysql|mariadb|mongo(db)?|redis|rabbitmq|minio|elastic(search)?|wordpress|keycloak|ollama|docker|app|db',
].join('|');

const STOCK_WORD = new RegExp(`^(${STOCK})$`, 'i');
const STOCK_PHRASE = new RegExp(`^((${STOCK})[_. -]?){1,4}(\\d|123\\d{0,6})?$`, 'i');

/** `{env:KEY}`, `${KEY}`, `{{ key }}`, `<%= key %>`, `$(command)`, `$KEY`, `%KEY%`, `%s` or a path in a vault. */
const REFERENCE =
  /\{(env|file):|[$#]\{(\w\w|\{)|\{\{|<%|^\$\(|^\$\{?([A-Z_][A-Z\d_]*|[a-z_][a-zA-Z_]*|\d)\b[}/]?($|[.:[])|^%(\w+%|\(?\w*\)?s)$|^(op|vault|env|arn|workspace|npm|file):/;

const STAND_IN =
  /^([<{[].*[>}\]]|(.)\2*|(\w+[_-])*x{4,}|your[\W_].*|.*[\W_]here|.*(\.\.\.|…|\*\*\*)|.*\[redacted\].*|(change|replace)[_-]?(me|it|this)\b.*|(sk-)?no[tn]?[_-]([a-z]+[_-])?(needed|required|used|set|key)|lm-studio|x-oauth-basic)$/i;

let dictionary: Buffer | undefined;

export function readName(name: string): NameSign {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|[^A-Za-z\d]+/g, '_').toLowerCase();
  return NAME_SIGNS.find(([, pattern]) => pattern.test(words))?.[0] ?? 'neutral';
}

/** A switch, a small number, a version, a path, a reference or a stand-in, whatever its name says. */
export function isOrdinary(value: string): boolean {
  // `GOOGLE_APPLICATION_CREDENTIALS` and its like name a file, but a Base64 key may also begin with a slash.
  const isPath = /^(~|\.{0,2})\//.test(value) && !(/^[A-Za-z\d+/=]{16,}$/.test(value) && isJumbled(value));
  return (
    isPath ||
    /^(\d{0,5}|true|false|yes|no|on|off|[\^~v>=]*\d+(\.[\dx]+)+(-[\w.]+)?)$/i.test(value) ||
    [REFERENCE, STAND_IN, STOCK_WORD].some((pattern) => pattern.test(value))
  );
}

/** Such as `testpass` or `password123`. */
export function isStock(value: string): boolean {
  return STOCK_PHRASE.test(value) || /^(0?123456\d{0,4}|abcdef[a-z]*\d*)$/.test(value);
}

/** Words about a credential, such as "Enter your password" or `tls-secret`, and so not the credential. */
export function isDescription(value: string): boolean {
  const words = value.split(/[\s_.:,'/-]+|(?<=[a-z])(?=[A-Z])/);
  return words.every((word) => /^\p{L}*$/u.test(word)) && words.some(isStock) && !isJumbled(value);
}

/** Ordinary text has it too, so it can be hidden only beside its name. */
export function isCommon(value: string): boolean {
  if (value.length < 8 || (value.length <= 12 && isStock(value))) return true;
  if (!/^([A-Z]?[a-z]{1,20}|[A-Z]{1,20})$/.test(value)) return false;
  dictionary ??= readFileSync(wordList);
  return dictionary.includes(`\n${value.toLowerCase()}\n`);
}

/** Made by a machine, unlike an identifier, a model's name, a region, a package or a relative path. */
export function looksGenerated(value: string): boolean {
  // In `name=value` and in an address, only a part can be.
  if (value.length < 16 || /[^!-~]|:\/\/|^[\w.-]+[=:][^=]|sha\d+[:-]/.test(value)) return false;
  if (isWordy(value)) return false;
  // Letters alone, with more capitals than names have.
  const capitals = value.replace(/[^A-Z]/g, '').length / value.length;
  if (/^[A-Za-z\d]+$/.test(value) && capitals >= 0.25 && capitals <= 0.8) return true;
  return isJumbled(value) || (/^[\w+=.~-]+$/.test(value) && /[A-Za-z\d]{12}/.test(value) && /(\d\D*){3}/.test(value));
}

/** Too long and odd for a setting, which is enough under a name that hints at a credential. */
export function looksOpaque(value: string): boolean {
  return looksGenerated(value) || (/^[\w+=.~-]{12,}$/.test(value) && /\d|[A-Za-z]{20}/.test(value));
}

/** Letters with digits or symbols, as a rule for passwords demands. */
export function looksChosen(value: string): boolean {
  return /^[!-~]{8,}$/.test(value) && /[a-z]/i.test(value) && /[\d!@#%^&]|\w\*\w/.test(value);
}

/** Such as `SkeletonLoaderContainer2024` or `getX509CertificateById`. */
function isWordy(value: string): boolean {
  const words = value.match(/(?:[A-Z]|(?<![A-Za-z\d]))[a-z]{2,14}(?![a-z])|(?<![A-Za-z\d])[A-Z]{3,14}(?![A-Za-z\d])/g);
  const spoken = (words ?? []).filter((word) => /[aeiouy]/i.test(word) && !/[^aeiouy]{5}/i.test(word)).join('');
  return spoken.length >= 0.7 * value.replace(/[_./-]/g, '').length;
}

/** Random text goes between digits, small letters and capitals far more often than words do. */
function isJumbled(value: string): boolean {
  const turns = value.match(/[a-z](?=[A-Z\d])|[A-Z](?=\d|[A-Z][a-z])|\d(?=[A-Za-z])/g)?.length ?? 0;
  return turns >= Math.max(5, value.length / 5);
}
