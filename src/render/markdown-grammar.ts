import type { LanguageRegistration } from 'shiki/core';
import grammars from 'shiki/langs/markdown.mjs';

const [full] = grammars as [LanguageRegistration];
const NOTHING = { patterns: [] };

/**
 * Shiki's grammar for Markdown, without the rules that cost much and give no colour here. Its fences would be coloured
 * only in languages that an earlier page had loaded, and take most of its time to compile.
 */
export const markdownGrammar: LanguageRegistration = {
  ...full,
  embeddedLangsLazy: [],
  repository: {
    ...full.repository,
    italic: NOTHING,
    strikethrough: NOTHING,
    bold: { name: 'markup.bold', match: String.raw`\*\*[^\s*](?:[^*]|\*(?!\*))*?(?<! )\*\*|\b__[^\s_].*?__\b` },
    fenced_code_block: { patterns: [{ include: '#fenced_code_block_unknown' }] },
  },
};
