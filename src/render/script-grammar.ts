import type { LanguageRegistration } from 'shiki/core';

const KEYWORDS =
  'abstract as async await break case catch class const continue debugger declare default delete do else enum export ' +
  'extends finally for from function if implements import in instanceof interface keyof let new of private protected ' +
  'public readonly return satisfies static switch throw try type typeof var void while yield';

/** Spelt out, because `\w` means every letter of Unicode here, and is much slower. */
const WORD = 'A-Za-z0-9_$';

/**
 * JavaScript and TypeScript, by their tokens alone. Shiki's own grammars for them take 18 times as long, which would
 * be most of a build.
 */
export const scriptGrammar: LanguageRegistration = {
  name: 'script',
  scopeName: 'source.script',
  repository: {},
  patterns: [
    { name: 'comment', match: '//.*' },
    { name: 'comment', begin: '/\\*', end: '\\*/' },
    { name: 'string', match: String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'` },
    { name: 'string', begin: '`', end: '`', patterns: [{ match: String.raw`\\.` }] },
    { name: 'string', match: String.raw`(?<=[(,=:] ?)/(?:[^/\\ ]|\\.)(?:[^/\\]|\\.)*/[a-z]*` },
    { name: 'keyword', match: `(?<![${WORD}.])(?:${KEYWORDS.replaceAll(' ', '|')})(?![${WORD}:])` },
    { name: 'constant', match: `(?<![${WORD}])(?:[0-9][${WORD}.]*|(?:true|false|null|undefined|this)(?![${WORD}]))` },
    { name: 'entity.name', match: `(?<![${WORD}])[${WORD}]+(?=[(])` },
  ],
};
