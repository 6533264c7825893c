import { locateKeys, type Span } from './formats.ts';
import { isCommon, isDescription, isOrdinary, isStock, looksChosen, looksGenerated, readName } from './signs.ts';

/**
 * What kind of text it is. The less likely it is to hold credentials, the more a name and a value must show.
 *
 * - `given`: handed to a program on purpose, as a `.env` or an MCP server's settings are. A value alone can decide.
 * - `settings`: any other configuration. A name alone can decide.
 * - `text`: code, prose and output. Name and value must agree, unless they are written as a setting is.
 */
export type Origin = 'given' | 'settings' | 'text';

const KEYWORD = /pass|pwd|_pw|_pat|secret|token|key|auth|credential|sig|salt|cookie/gi;

const QUOTE = String.raw`(?:\\?["'\x60])`;

/** What can stand between a name and its value, in any format. */
const SEPARATORS = [
  // `name: PASSWORD` above `value: …`, and `key="Password" value="…"`.
  String.raw`${QUOTE}?,?\s{1,40}"?value"?[:=] ?`,
  String.raw`(?:: ?(?:str|string|String))?${QUOTE}?[\]*]{0,2}[ \t]{0,40}(?:=>|[:?]=|:-|=(?!=)|:(?!:))\*{0,2}[ \t]{0,40}`,
  String.raw`${QUOTE},\s{0,40}(?=${QUOTE})`,
  String.raw`\n[ \t]{0,40}- `,
  '>',
  String.raw`[ \t]{1,40}(?:is )?`,
];

/** From a keyword to the end of its name, the separator, and a value in quotes or without. */
const PAIR = new RegExp(
  String.raw`([\w.-]{1,60})(?![\w.-])(${SEPARATORS.join('|')})(?:(${QUOTE})((?:(?!\3).){1,4000})\3|((?:(?:Bearer|Basic|[Tt]oken) )?[^\s"'\x60\\]{1,4000}))`,
  'dy',
);

/** Passwords that their place gives away, each as the last group that matches. */
const PLACED = new RegExp(
  [
    String.raw`\bcurl\b[^\n|;]{0,300}?(?:\\\n[^\n|;]{0,200}?){0,8}[ "'](?:-[a-zA-Z]{0,5}u|--(?:proxy-)?user)["',= ]{0,5}[^\s:"']{1,100}:([^\s"'\x60\\]+)`,
    String.raw`\b(?:mysql\w{0,5}|mariadb)\b[^\n|;]{0,200}? -p["']?([^\s"'\x60\\]+)`,
    String.raw`\b(?:(?:sshpass|docker login|mongosh)\b[^\n|;]{0,100}? -p|redis-cli\b[^\n|;]{0,100}? -a) ["']?([^\s"'\x60\\]+)`,
    String.raw`\b(?:machine\s{1,9}\S{1,200}|default)\s{1,20}login\s{1,9}\S{1,200}\s{1,20}password[ \t]{1,9}([^\s"'\x60\\]+)`,
    String.raw`\b(?:IDENTIFIED BY|(?:WITH|LOGIN|ENCRYPTED) PASSWORD) '([^'\n]+)'`,
    // A line of .pgpass.
    String.raw`:(?<=(?:^|\s)(?:\*|[a-z][\w.-]{0,99}):)(?:\d{4,5}|\*):[a-z*][\w-]{0,63}:[a-z*][\w-]{0,63}:(\S+)$`,
  ].join('|'),
  'dgm',
);

const ADDRESS = /:\/\/(?:([^\s/:@"'`<>]{0,200})(?::([^\s/"'`<>\\]{1,500}))?@)?([^\s/?#"'`<>\\]*)([^\s?#"'`<>\\)]*)/dg;

/** Whoever has such an address can use it. */
const CAPABILITY = /^(hooks?|mcp)\.|webhook\.|\/(webhooks?|hooks?|mcp)\//;

const SCHEME = /^(Bearer|Basic|[Tt]oken) +/;

/** Finds the secrets in a text of any format. `known` are words that are secret only beside a credential's name. */
export function locateSecrets(text: string, origin: Origin, known?: ReadonlySet<string>): Span[] {
  if (text.length < 8) return [];
  return [
    ...locateKeys(text),
    ...locateNamed(text, origin, known),
    ...locatePlaced(text),
    ...(text.includes('://') ? locateInAddresses(text, origin) : []),
    ...(origin === 'given' ? locateGenerated(text) : []),
  ];
}

function locateNamed(text: string, origin: Origin, known?: ReadonlySet<string>): Span[] {
  const spans: Span[] = [];
  let searched = 0;
  for (const { index } of text.matchAll(KEYWORD)) {
    if (index < searched) continue;
    PAIR.lastIndex = index;
    const match = PAIR.exec(text);
    if (!match) continue;
    const [, ending = '', separator = '', quote, quoted, bare = ''] = match;
    searched = index + ending.length;
    let nameStart = index;
    while (nameStart > index - 100 && /[\w.$-]/.test(text[nameStart - 1] ?? '')) nameStart--;
    const before = text.slice(Math.max(0, nameStart - 50), nameStart);
    const pair = { before, name: text.slice(nameStart, searched), separator, isQuoted: quote !== undefined };
    let start = match.indices?.[quote ? 4 : 5]?.[0] ?? 0;
    let value = quoted ?? endValue(pair, bare, origin === 'text' ? '' : text.slice(start, start + 200));
    const scheme = SCHEME.exec(value)?.[0] ?? '';
    [start, value] = [start + scheme.length, value.slice(scheme.length)];
    const isKnown = known?.has(value) && /password|certain/.test(readName(pair.name));
    if (isKnown || isSecretPair(pair, value, scheme ? 'text' : origin, scheme !== '')) {
      spans.push([start, start + value.length]);
    }
    // A run of text this long is data, and looking into each part of it again would take quadratic time.
    if (bare.length >= 4000) searched = start + value.length;
  }
  return spans;
}

interface Pair {
  /** The text that leads up to the name. */
  before: string;
  name: string;
  separator: string;
  isQuoted: boolean;
}

/** A setting on a line of its own ends with the line. Any other value ends before the address, list or sentence goes on. */
function endValue({ before, separator }: Pair, word: string, rest: string): string {
  if (separator === '>') return word.replace(/<.*/, '');
  if (!/(^|\n|\\n)[\s\d→+-]*(export )?$/.test(before)) return word.replace(/[&;,<].*|[)\]}.:]+([&;,<].*)?$/, '');
  const line = separator === '=' ? undefined : /^[\w -]+?(?= *(\r?\n| #|$))/.exec(rest)?.[0];
  return line ?? word.replace(/[;,]$|;[A-Za-z ]+=.*/, '');
}

function isSecretPair(pair: Pair, value: string, origin: Origin, hasScheme: boolean): boolean {
  const { before, name, separator, isQuoted } = pair;
  const sign = readName(name);
  if (sign === 'ordinary' || sign === 'neutral' || value.length < 4 || isOrdinary(value) || isStock(value))
    return false;
  if (value.includes('://') || (separator === '>' && !before.endsWith('<'))) return false;
  const [isFlag, isVariable] = [
    /^--?[a-z]/i.test(name) && /(^|[\s"'`[(=])$/.test(before),
    /^[A-Z][A-Z\d_]+$/.test(name),
  ];
  const isListed = /,\s*$|- $/.test(separator);
  if (isListed && !(isFlag || isVariable)) return false;
  if (isFlag && value.startsWith('-')) return false;
  // `token: required` is prose and `f(password=argument)` is code, but `PGPASSWORD=word` is neither.
  const isAssigned =
    (separator === '=' && (isFlag || isVariable || /^_[a-z]/.test(name) || /\w[?&;]$/.test(before))) ||
    (isFlag && isListed) ||
    (isVariable && /\b(ENV|ARG) $/.test(before));
  const isSpoken = /^\s+(is )?$/.test(separator) && !isAssigned;
  const isSetting =
    isAssigned || (origin !== 'text' && !isListed && (!isSpoken || isFlag || /^(require|master)/.test(name)));
  const isCode = /^[!*&@$]?[A-Za-z_$][\w$]*(\??\.[A-Za-z_$][\w$]*|->\w+|::\w+)*[([]|^[([{]/.test(value);
  if (isCode && !(isQuoted && sign === 'password')) return false;

  if (sign === 'likely' || sign === 'possible') {
    // In code, a `key` or a `signature` is mostly something else.
    const isTelling = isSetting || isVariable || /secret|password|^x-|(^|\.)auth$/i.test(name);
    return isTelling && !isSpoken && looksGenerated(value) && !/^[a-z]+\.[a-z]/i.test(value);
  }
  const isMember = /^[!*&@]?[A-Za-z_$][\w$]*((\??\.|->)[A-Za-z_$][\w$]*)+!?$/.test(value) && !isQuoted;
  if (looksGenerated(value) && !(isMember && value.length < 40)) return true;
  if ((isMember && !/\d/.test(value)) || (isSpoken && /^pass(wd)?$/.test(name))) return false;
  if (isSetting) {
    if (/^[A-Z]+(_[A-Z]+)+$/.test(value) || (isDescription(value) && (!isAssigned || /\s/.test(value)))) return false;
    return sign === 'password' || !(isCommon(value) || /\s/.test(value));
  }
  if (hasScheme) return !isCommon(value) && !isDescription(value) && /^[\w.+/=-]+$/.test(value);
  if ((isListed && /^[A-Z\d_]+$/.test(value)) || isDescription(value.replace(/(\d|123\d*)$/, ''))) return false;
  // A parser has tokens too.
  if (/^_*([a-z]+_?)?(token|Token)$/.test(name) && !/^(access|refresh|auth|api|bot)/.test(name)) return false;
  const isIdentifier = /^[!*&@]?[A-Za-z_$]+\d{0,3}[A-Za-z_$]*!?$/.test(value) || isMember;
  if (!isQuoted || isSpoken) return looksChosen(value) && !isIdentifier && !/^[A-Z\d_-]+$|[(){}[\]<>|]/.test(value);
  if (looksChosen(value)) return !/^[@#]|[(){}[\]<>|]/.test(value) || sign === 'password';
  return sign === 'password' && /^[a-z-]{10,}$/.test(value) && !/pass|test/.test(value) && !isCommon(value);
}

function locatePlaced(text: string): Span[] {
  return [...text.matchAll(PLACED)].flatMap(({ indices = [] }) => {
    const span = indices.findLast(Boolean) as Span;
    return isPassword(text.slice(...span)) ? [span] : [];
  });
}

/** The password, a key in the user's place as in a Sentry DSN, or a key in the path as in a webhook. */
function locateInAddresses(text: string, origin: Origin): Span[] {
  return [...text.matchAll(ADDRESS)].flatMap(({ 1: user = '', 2: password, 3: host, 4: path = '', indices = [] }) => {
    const spans: Span[] = [];
    if (looksGenerated(user) && !isOrdinary(user)) spans.push(indices[1] as Span);
    if (password && password !== user && isPassword(password)) spans.push(indices[2] as Span);
    if (origin === 'text' && !CAPABILITY.test(host + path)) return spans;
    const [pathStart] = indices[4] as Span;
    for (const { 0: part, index } of path.matchAll(/[^/:;,]{16,}/g)) {
      // Forty hexadecimal digits are a commit, and an extension makes a file.
      const isKey = looksGenerated(part) && !isOrdinary(part) && !/%|\b[\da-f]{40}\b|\.[a-z]{2,4}$/.test(part);
      if (isKey) spans.push([pathStart + index, pathStart + index + part.length]);
    }
    return spans;
  });
}

function isPassword(value: string): boolean {
  return value.length >= 4 && !isOrdinary(value) && !isStock(value) && !/^[{$]|^[A-Z]+(_[A-Z]+)+$/.test(value);
}

/** Every value that looks generated, unless its name says that it is a hash or a model. */
function locateGenerated(text: string): Span[] {
  return [...text.matchAll(/[^\s"'`]{16,}/g)].flatMap(({ 0: word, index }): Span[] => {
    const value = word.replace(/^[\w.-]+[=:](?![=/])/, '');
    const start = index + word.length - value.length;
    const name = /([\w-]+)\W*$/.exec(text.slice(Math.max(0, start - 60), start))?.[1] ?? '';
    const isName = /^["'] ?[:=]/.test(text.slice(index + word.length, index + word.length + 3));
    const isKey = looksGenerated(value) && !isOrdinary(value) && !/^[[{]|[@#][\da-f]{40}$/.test(value);
    return isKey && !isName && readName(name) !== 'ordinary' ? [[start, start + value.length]] : [];
  });
}
