import { isCommon, isDescription, isOrdinary, isStock, looksChosen, looksGenerated, readName } from './signs.ts';
import { findAll, type Span } from './spans.ts';

/**
 * What kind of text it is. The less likely it is to hold credentials, the more a name and a value must show.
 *
 * - `given`: handed to a program on purpose, as a `.env` or an MCP server's settings are. A value alone can decide.
 * - `settings`: any other configuration. A name alone can decide.
 * - `text`: code, prose and output. Name and value must agree, unless they are written as a setting is.
 */
export type Origin = 'given' | 'settings' | 'text';

interface Pair {
  /** The text that leads up to the name. */
  before: string;
  name: string;
  separator: string;
  isQuoted: boolean;
}

const KEYWORD = /pass|pwd|_pw|_pat|secret|token|key|auth|credential|sig|salt|cookie/gi;

const QUOTE = String.raw`(?:\\?["'\x60])`;

/** What can stand between a name and its value, in any format. */
const SEPARATORS = [
  // `name: PASSWORD` above `value: …`, and `key="Password" value="…"`.
  String.raw`(?:${QUOTE},?\s{0,40}|\s{1,40})"?value"?[:=] ?`,
  // `gh secret set PASSWORD --body …`, and the like of a cloud's vault.
  `${QUOTE}? (?:-b|--(?:body|value|secret-string))[ =]`,
  // A property list, and a variable of Terraform's.
  String.raw`</key>\s{0,40}<string>|" \{[^{}]{0,200}?\bdefault {0,20}= `,
  // A value alone on the next line.
  String.raw`"?: ?(?:[>|]-?)?\r?\n[ \t]{1,40}(?=[^\s:=(]{8,4000}={0,2},?\r?(?:\n|$))`,
  // The default for a variable.
  String.raw`(?:${QUOTE}\])? (?:\|\||\?\?) (?=${QUOTE})`,
  String.raw`(?:: ?(?:str|string|String))?${QUOTE}?[\]*]{0,2}[ \t]{0,40}(?:=>|[:?]=|:-|=(?!=)|:(?!:))\*{0,2}[ \t]{0,40}`,
  String.raw`${QUOTE},\s{0,40}(?=${QUOTE})`,
  String.raw`\n[ \t]{0,40}- `,
  '>',
  // A cell of a table.
  String.raw`\x60? {1,40}\| `,
  String.raw`[ \t]{1,40}(?:is )?`,
];

/** From a keyword to the end of its name, the separator, and a value in quotes or without. */
const PAIR = new RegExp(
  String.raw`([\w.-]{1,60})(?![\w.-])(${SEPARATORS.join('|')})(?:(\x22{3}|'{3}|${QUOTE})((?:(?!\3).){1,4000})\3|((?:(?:Bearer|Basic|[Tt]oken) )?[^\s"'\x60\\]{1,4000}))`,
  'dy',
);

const SCHEME = /^((Bearer|Basic|[Tt]oken) +|base64:)/;

const VARIABLE = /^[A-Z][A-Z\d_]+$/;
const CONSTANT = /^[A-Z]+(_[A-Z]+)+$/;
const CALL = /^[!*&@$]?[A-Za-z_$][\w$]*((\??\.|->|::)[A-Za-z_$][\w$]*)*[([]|^[([{]/;
const MEMBER = /^[!*&@]?[A-Za-z_$][\w$]*((\??\.|->)[A-Za-z_$][\w$]*)+!?$/;
const BRACKET = /[(){}[\]<>|]/;

/** Finds the values that are secret by the name before them. */
export function locateNamed(text: string, origin: Origin, known?: ReadonlySet<string>): Span[] {
  const spans: Span[] = [];
  let searched = 0;
  for (const { index } of findAll(text, KEYWORD)) {
    if (index < searched) continue;
    PAIR.lastIndex = index;
    const match = PAIR.exec(text);
    if (!match) continue;
    const [, ending = '', separator = '', quote, quoted, bare = ''] = match;
    searched = index + ending.length;
    let nameStart = index;
    while (nameStart > index - 100 && /[\w.$-]/.test(text[nameStart - 1] ?? '')) nameStart--;
    const before = text.slice(Math.max(0, nameStart - 50), nameStart);
    // As in "API key".
    const name = (/\b(api|access|secret) $/i.test(before) ? 'api_' : '') + text.slice(nameStart, searched);
    const pair = { before, name, separator, isQuoted: quote !== undefined };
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

/** A setting on a line of its own ends with the line. Any other value ends before the address, list or sentence goes on. */
function endValue({ before, separator }: Pair, word: string, rest: string): string {
  if (/^>$|<string>$/.test(separator)) return word.replace(/<.*/, '');
  if (!/(^|\n|\\n)[\s\d→+-]*(export )?$/.test(before)) return word.replace(/[&;,<].*|[)\]}.:]+([&;,<].*)?$/, '');
  const line = separator === '=' ? undefined : /^[\w -]+?(?= *(\r?\n| #|$))/.exec(rest)?.[0];
  return line ?? word.replace(/[;,]$|;[A-Za-z ]+=.*/, '');
}

function isSecretPair(pair: Pair, value: string, origin: Origin, hasScheme: boolean): boolean {
  const { before, name, separator, isQuoted } = pair;
  const sign = readName(name);
  if (sign === 'ordinary' || sign === 'neutral' || value.length < 4 || value.includes('://')) return false;
  const form = readForm(pair, origin);
  if (!form || isOrdinary(value) || isStock(value) || CONSTANT.test(value) || /^--\w/.test(value)) return false;
  const isSetting = form === 'assigned' || form === 'setting';
  const isPassword = sign === 'password';
  if (CALL.test(value) && !(isPassword && (isQuoted || (isSetting && /\d/.test(value))))) return false;
  const isMember =
    !isQuoted && MEMBER.test(value) && !value.split('.').some((part) => /^[^_]/.test(part) && looksGenerated(part));

  if (!isPassword && sign !== 'certain') {
    // In code, a `key` or a `signature` is mostly something else.
    const isTelling = isSetting || VARIABLE.test(name) || /secret|password|^x-|(^|\.)auth$/i.test(name);
    const isOdd = origin === 'given' && sign === 'likely' && VARIABLE.test(name) && looksChosen(value);
    return isTelling && form !== 'spoken' && !isMember && (isOdd || looksGenerated(value));
  }
  // A test passes too.
  if (/^pass(wd)?$/i.test(name) && !isSetting && (!isQuoted || form === 'spoken') && !/auth\W*$/i.test(before)) {
    return /^\w+$/.test(value) && looksGenerated(value);
  }
  if (isMember && (!isSetting || separator.includes(' =') || isDescription(value))) return false;
  if (looksGenerated(value)) return true;
  if (hasScheme) return !isCommon(value) && !isDescription(value) && /^[\w.+/=-]+$/.test(value);
  return isSetting ? isSecretSetting(name, value, isPassword, form) : isSecretInCode(pair, value, isPassword, form);
}

/** `token: required` is prose and `f(password=argument)` is code, but `PGPASSWORD=word` is a setting wherever it stands. */
type Form = 'assigned' | 'setting' | 'code' | 'spoken';

/** Undefined when the two are no pair at all. */
function readForm({ before, name, separator }: Pair, origin: Origin): Form | undefined {
  const isFlag = /^--?[a-z]/i.test(name) && /(^|[\s"'`[(=])$/.test(before);
  const isVariable = VARIABLE.test(name);
  if (separator === '>' && !before.endsWith('<')) return undefined;
  if (/,\s*$|- $/.test(separator))
    return isFlag ? 'assigned' : isVariable || /\.\w*password$/i.test(name) ? 'code' : undefined;
  // With `.npmrc`, a query and a connection string.
  if (separator === '=' && (isFlag || isVariable || /^_[a-z]/.test(name) || /\w[?&;]$/.test(before))) return 'assigned';
  if (name === '_authToken' && before.endsWith('/:')) return 'assigned';
  if (isVariable && /\b(ENV|ARG) $/.test(before)) return 'assigned';
  if (!/^(\s+(is )?|`? +\| )$/.test(separator)) return origin === 'text' ? 'code' : 'setting';
  return origin !== 'text' && (isFlag || /^(require|master)/.test(name)) ? 'setting' : 'spoken';
}

function isSecretSetting(name: string, value: string, isPassword: boolean, form: Form): boolean {
  if (form === 'setting' && !VARIABLE.test(name)) {
    if (/\s/.test(value)) return isPassword && !isDescription(value);
    // The name of a secret that is kept elsewhere, or a design token.
    if (/^(existing.*|token|secret|credentials)$/.test(name) && /^[a-z]+([.-]([a-z]+|\d{1,3}))+$/.test(value))
      return false;
  }
  return isPassword || !isCommon(value);
}

/** Tests are full of made-up passwords, so here a value must look like a real one. */
function isSecretInCode({ name, isQuoted }: Pair, value: string, isPassword: boolean, form: Form): boolean {
  const isParsers = /^_*([a-z]+_?)?[tT]oken$/.test(name) && !/^(access|refresh|auth|api|bot)/.test(name);
  if (isParsers || /^[A-Z\d_-]+$/.test(value) || isDescription(value.replace(/(\d|123\d*)$/, ''))) return false;
  if (!isQuoted) {
    const isIdentifier = /^[!*&@]?[A-Za-z_$]+(\d{0,3}[A-Za-z_$]*|!)$/.test(value);
    const isName = isIdentifier && (!isPassword || form === 'spoken' || /[a-z\d][A-Z]|_|^\W|!$/.test(value));
    return looksChosen(value) && !isName && !BRACKET.test(value);
  }
  if (looksChosen(value)) return isPassword || VARIABLE.test(name) || !(/^[@#]/.test(value) || BRACKET.test(value));
  if (/^[A-Za-z_-]{20,}$/.test(value) && /[a-z][A-Z]{2}/.test(value)) return true;
  return isPassword && form === 'code' && /^[a-z-]{10,}$/.test(value) && !/pass|test/.test(value) && !isCommon(value);
}
