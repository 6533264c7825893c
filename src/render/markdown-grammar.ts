import type { LanguageRegistration } from 'shiki/core';
import grammars from 'shiki/langs/markdown.mjs';

const [full] = grammars as [LanguageRegistration];

const REPLACED: LanguageRegistration['repository'] = {
  inline: { patterns: ['bold', 'raw', 'escape', 'link-inet', 'link-inline'].map((name) => ({ include: `#${name}` })) },
  raw: { ...full.repository.raw, captures: {} },
  bold: { name: 'markup.bold', match: String.raw`\*\*[^\s*](?:[^*]|\*(?!\*))*?(?<! )\*\*|\b__[^\s_].*?__\b` },
  html: { patterns: full.repository.html?.patterns?.filter(({ name }) => name?.startsWith('comment')) },
  table: { patterns: [] },
  fenced_code_block: { patterns: [{ include: '#fenced_code_block_unknown' }] },
};

/**
 * Shiki's grammar for Markdown, without the rules that cost much and give no colour here. Its own fences would be
 * coloured only in languages that an earlier page had loaded, so highlight.ts colours them instead.
 */
export const markdownGrammar: LanguageRegistration = {
  ...full,
  embeddedLangsLazy: [],
  repository: Object.assign({}, full.repository, REPLACED),
};
