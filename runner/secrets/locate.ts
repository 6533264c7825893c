import { locateKeys } from './formats.ts';
import { locateNamed, type Origin } from './named.ts';
import { isOrdinary, isStock, looksGenerated, readName } from './signs.ts';
import { findAll, type Span } from './spans.ts';

/** Passwords that their place gives away, each as the last group that matches. */
const PLACED = new RegExp(
  [
    String.raw`\bcurl\b[^\n|;]{0,300}?(?:\\\n[^\n|;]{0,200}?){0,8}[ "'](?:-[a-zA-Z]{0,5}u|--(?:proxy-)?user)["',= ]{0,5}[^\s:"']{1,100}:([^\s"'\x60\\]+)`,
    String.raw`\b(?:mysql\w{0,5}|mariadb)\b[^\n|;]{0,200}? -p["']?([^\s"'\x60\\]+)`,
    String.raw`\b(?:(?:sshpass|docker login|mongosh)\b[^\n|;]{0,100}? -p|redis-cli\b[^\n|;]{0,100}? -a) ["']?([^\s"'\x60\\]+)`,
    String.raw`\b(?:machine\s{1,9}\S{1,200}|default)\s{1,20}login\s{1,9}\S{1,200}\s{1,20}password[ \t]{1,9}([^\s"'\x60\\]+)`,
    String.raw`\b(?:IDENTIFIED BY|(?:WITH|LOGIN|ENCRYPTED) PASSWORD) '([^'\n]+)'`,
    String.raw`\b(?:auth=|BasicAuth)\(["'][^"'\n]{1,100}["'], ?["']([^"'\n]+)["']\)`,
    String.raw`\b(?:echo(?: -n)?|printf(?: ["']?%s(?:\\n)?["']?)?) ["']?([^\s"'\x60\\|]{4,200})["']? ?\|[^\n|;]{0,200}? --password-stdin`,
    // Go's address of a database.
    String.raw`@(?=(?:tcp|unix)\()(?<=\w:([^\s:"'\x60]{4,200})@)`,
    // A line of .pgpass.
    String.raw`:(?<=(?:^|\s)(?:\*|[a-z][\w.-]{0,99}):)(?:\d{4,5}|\*):[a-z*][\w-]{0,63}:[a-z*][\w-]{0,63}:(\S+)$`,
  ].join('|'),
  'dgm',
);

const ADDRESS = /:\/\/(?:([^\s/:@"'`<>]{0,200})(?::([^\s/"'`<>\\]{1,500}))?@)?([^\s/?#"'`<>\\]*)([^\s?#"'`<>\\)]*)/dg;

/** Whoever has such an address can use it. */
const CAPABILITY = /^(hooks?|mcp)\.|webhook\.|\/(webhooks?|hooks?|mcp)\//;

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

function locatePlaced(text: string): Span[] {
  return findAll(text, PLACED).flatMap(({ indices = [] }) => {
    const span = indices.findLast(Boolean) as Span;
    return isPassword(text.slice(...span)) ? [span] : [];
  });
}

/** The password, a key in the user's place as in a Sentry DSN, or a key in the path as in a webhook. */
function locateInAddresses(text: string, origin: Origin): Span[] {
  return findAll(text, ADDRESS).flatMap(({ 1: user = '', 2: password, 3: host, 4: path = '', indices = [] }) => {
    const spans: Span[] = [];
    if (looksGenerated(user) && !isOrdinary(user)) spans.push(indices[1] as Span);
    if (password && password !== user && isPassword(password)) spans.push(indices[2] as Span);
    if (origin === 'text' && !CAPABILITY.test(host + path)) return spans;
    const [pathStart] = indices[4] as Span;
    for (const { 0: part, index } of path.matchAll(/[^/:;,]{15,}[^/:;,.]/g)) {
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
