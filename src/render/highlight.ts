import { createRequire } from 'node:module';
import { createHighlighterCoreSync, type Grammar, type HighlighterCore, type ThemeRegistration } from 'shiki/core';
import { createJavaScriptRegexEngine } from 'shiki/engine/javascript';
import { bundledLanguagesInfo } from 'shiki/langs';
import { findFences } from './fences.ts';
import { markdownGrammar } from './markdown-grammar.ts';
import type { Token } from './paint.ts';
import { scriptGrammar } from './script-grammar.ts';

// Loads on first use, without making the callers asynchronous.
const require = createRequire(import.meta.url);

/** Longer lines stay plain: they are minified or hostile, and can take seconds. */
const LINE_LIMIT = 1000;

/** A longer text stays plain too. */
const MOST_LINES = 3000;

/** Classes of styles/code.css, with their TextMate scopes. A class suits both themes, and needs no inline style. */
const COLOURS = Object.entries({
  comment: 'comment, punctuation.definition.comment, markup.quote',
  string: 'string, markup.inline.raw, markup.underline.link, markup.inserted',
  keyword: 'keyword, storage, punctuation.definition.list, markup.deleted',
  constant: 'constant, support, variable.language, entity.other.attribute-name, entity.name.tag',
  entity: 'entity.name, support.function',
  section: 'markup.heading, entity.name.section',
  strong: 'markup.bold',
});

/** A theme's colours must be hexadecimal, so each class stands in as its position: #000001 is the first. */
const theme: ThemeRegistration = {
  name: 'classes',
  settings: [
    { settings: { foreground: '#000000', background: '#000000' } },
    ...COLOURS.map(([, scopes], index) => ({ scope: scopes, settings: { foreground: `#00000${index + 1}` } })),
  ],
};

/** The grammar for each name. */
const LANGUAGES = new Map([
  ...bundledLanguagesInfo.flatMap(({ id, aliases = [] }) => [id, ...aliases].map((name) => [name, id] as const)),
  ...'js javascript mjs cjs jsx ts typescript mts cts tsx'.split(' ').map((name) => [name, 'script'] as const),
  ...Object.entries({ md: 'markdown', mdc: 'markdown', h: 'c', hpp: 'cpp', cc: 'cpp', svg: 'xml', patch: 'diff' }),
]);

let shiki: { highlighter: HighlighterCore; classes: (string | undefined)[]; loaded: Set<string> } | undefined;

type State = Parameters<Grammar['tokenizeLine2']>[1];

/** A line is coloured for its file and for each side of its diff. */
let recent = new Map<string, { grammar: Grammar; before: State; after: State; tokens: Token[] }>();

/** Between pages. Lines that outlive their page cost more to collect than to colour again. */
export function forgetLines(): void {
  recent = new Map();
}

/** The grammar for a path, or for the name on a fence. */
export function findLanguage(name: string): string | undefined {
  return LANGUAGES.get(name.toLowerCase().split(/[./]/).at(-1) ?? '');
}

/** The syntax colours of each line. */
export function highlight(lines: string[], language: string | undefined): Token[][] {
  if (lines.length > MOST_LINES) return [];
  const colours = tryTokenize(lines, language);
  for (const { name, start, end } of language === 'markdown' ? findFences(lines) : []) {
    const body = tryTokenize(lines.slice(start, end), findLanguage(name));
    for (const [index, tokens] of body.entries()) colours[start + index] = tokens;
  }
  return colours;
}

function tryTokenize(lines: string[], language: string | undefined): Token[][] {
  try {
    return language === undefined ? [] : tokenize(lines, language);
  } catch {
    // A grammar that fails on some text must not cost the site its build.
    return [];
  }
}

function tokenize(lines: string[], language: string): Token[][] {
  shiki ??= createShiki();
  const { highlighter, classes, loaded } = shiki;
  if (!loaded.has(language)) {
    highlighter.loadLanguageSync(require(`shiki/langs/${language}.mjs`).default);
    loaded.add(language);
  }
  const grammar = highlighter.getLanguage(language);
  let state: State = null;
  return lines.map((line) => {
    if (line.length > LINE_LIMIT) return [];
    // Shiki builds a grammar again when a language that it embeds is loaded, and the old one's states do not fit it.
    let step = recent.get(line);
    if (step?.grammar !== grammar || !(step.before === state || (state && step.before?.equals(state)))) {
      const { tokens, ruleStack } = grammar.tokenizeLine2(line, state);
      step = { grammar, before: state, after: ruleStack, tokens: unpack(tokens, line.length, classes) };
      if (recent.size >= 1000) recent.clear();
      recent.set(line, step);
    }
    state = step.after;
    return step.tokens;
  });
}

/** Shiki gives pairs of a start and a bit field, whose bits 15 to 23 are the colour. */
function unpack(packed: Uint32Array, length: number, classes: (string | undefined)[]): Token[] {
  const tokens: Token[] = [];
  for (let at = 0; at < packed.length; at += 2) {
    const colour = classes[((packed[at + 1] ?? 0) >>> 15) & 0x1ff];
    if (colour) tokens.push({ start: packed[at] ?? 0, end: packed[at + 2] ?? length, colour });
  }
  return tokens;
}

function createShiki(): NonNullable<typeof shiki> {
  const engine = createJavaScriptRegexEngine({ forgiving: true });
  const highlighter = createHighlighterCoreSync({ engine, themes: [theme], langs: [markdownGrammar, scriptGrammar] });
  const { colorMap } = highlighter.setTheme('classes');
  const classes = colorMap.map((colour) => COLOURS[Number(colour.slice(1)) - 1]?.[0]);
  return { highlighter, classes, loaded: new Set(['markdown', 'script']) };
}
