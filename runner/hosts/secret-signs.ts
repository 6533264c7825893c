// What a name and a value each say about being a credential. `secrets.ts` weighs that with where they were found.

/** `certain` names hold nothing else. `possible` ones also hold settings, as in `TOKEN_TYPE`. */
export type NameSign = 'certain' | 'likely' | 'possible' | 'neutral' | 'ordinary';

const NAME_SIGNS: [NameSign, RegExp][] = [
  [
    'certain',
    /(token|secret|password|passwd|passphrase|credentials?|authorization|(api|access|account|private|secret)_?key|(^|_)(pass|pat|pwd))$|bearer_token/,
  ],
  ['ordinary', /(^|_)(sha\d*|commit|revision|version|model|region|bucket|(sort|partition|primary|cache|public)_key)$/],
  ['likely', /(key|key_?id|cookie|(^|_)auth|^access|^refresh)$/],
  ['possible', /password|(^|_)(key|apikey|token|secret|auth|credentials?|sig|signature)(_|$)/],
];

/** Defaults and placeholders, which are words of the user's code and docs too. */
const STAND_IN =
  /^(postgres|password|changeme|rootroot|minioadmin|undefined|x+|\*+|<.*>|your[\W_].*|.*[\W_]here|.*\.\.\.)$/i;

export function readName(name: string): NameSign {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|[^A-Za-z\d]+/g, '_').toLowerCase();
  return NAME_SIGNS.find(([, pattern]) => pattern.test(words))?.[0] ?? 'neutral';
}

/** A switch, a small number, a version, a stand-in or a path, whatever its name says. */
export function isOrdinary(value: string): boolean {
  // `GOOGLE_APPLICATION_CREDENTIALS` and its like name a file, but a Base64 key may also begin with a slash.
  const isPath = /^(~|\.{0,2})\//.test(value) && !(/^[A-Za-z\d+/=]{16,}$/.test(value) && isJumbled(value));
  return isPath || /^(\d{0,5}|true|false|[\^~v]?\d+(\.\d+)+)$/.test(value) || STAND_IN.test(value);
}

/** Made by a machine, unlike a model's name, a region, a package or a relative path. */
export function looksGenerated(value: string): boolean {
  // In `name=value` and in an address, only a part can be.
  if (value.length < 16 || /\s|:\/\/|^[\w.-]+[=:][^=]|sha\d+[:-]/.test(value)) return false;
  return isJumbled(value) || (/^[\w+=.~-]+$/.test(value) && /[A-Za-z\d]{12}/.test(value) && /\d.*\d.*\d/.test(value));
}

/** Too long and odd for a setting, which is enough under a name that hints at a credential. */
export function looksOpaque(value: string): boolean {
  return looksGenerated(value) || (/^[\w+=.~-]{12,}$/.test(value) && /\d|[A-Za-z]{20}/.test(value));
}

/** Random text goes between digits, small letters and capitals far more often than words do. */
function isJumbled(value: string): boolean {
  const turns = value.match(/[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])/g)?.length ?? 0;
  return turns >= Math.max(5, value.length / 5);
}
