import type { LanguageRegistration } from 'shiki/core';

const KEYWORDS =
  'abstract as async await break case catch class const continue debugger declare default delete do else enum export ' +
  'extends finally for from function if implements import in instanceof interface keyof let new of private protected ' +
  'public readonly return satisfies static switch throw try type typeof var void while yield';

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
    { name: 'keyword', match: String.raw`(?<![\w$.])(?:${KEYWORDS.replaceAll(' ', '|')})(?![\w$:])` },
    { name: 'constant', match: String.raw`(?<![\w$])(?:\d[\w.]*|(?:true|false|null|undefined|this)(?![\w$]))` },
    { name: 'entity.name', match: String.raw`(?<![\w$])[\w$]+(?=\()` },
  ],
};
