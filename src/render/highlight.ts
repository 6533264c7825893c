import { createHighlighterCoreSync, type HighlighterCore, type ThemeRegistration } from 'shiki/core';
import { createJavaScriptRegexEngine } from 'shiki/engine/javascript';
import { type BundledLanguage, bundledLanguages } from 'shiki/langs';
import type { Token } from './paint.ts';
import { scriptGrammar } from './script-grammar.ts';

/** Longer lines stay plain: they are minified or hostile, and can take seconds. */
const LINE_LIMIT = 1000;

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

const ALIASES = new Map([
  ...'js javascript mjs cjs jsx ts typescript mts cts tsx'.split(' ').map((name) => [name, 'script'] as const),
  ...Object.entries({ md: 'markdown', mdc: 'markdown', h: 'c', hpp: 'cpp', cc: 'cpp', svg: 'xml', patch: 'diff' }),
]);

let shiki: { highlighter: HighlighterCore; classes: (string | undefined)[]; loaded: Set<string> } | undefined;

/** The grammar for a path, or for the name on a fence. */
export function findLanguage(name: string): string | undefined {
  const ending = name.toLowerCase().split(/[./]/).at(-1) ?? '';
  return ALIASES.get(ending) ?? (Object.hasOwn(bundledLanguages, ending) ? ending : undefined);
}

/** A new file is coloured for its source and again for its diff, and trials often write the same text. */
const recent = new Map<string, Token[][]>();

/** The syntax colours of each line. */
export async function highlight(lines: string[], language: string | undefined): Promise<Token[][]> {
  if (language === undefined) return [];
  const key = `${language}\n${lines.join('\n')}`;
  const tokens = recent.get(key) ?? (await tokenize(lines, language));
  if (recent.size >= 32) recent.clear();
  recent.set(key, tokens);
  return tokens;
}

async function tokenize(lines: string[], language: string): Promise<Token[][]> {
  shiki ??= createShiki();
  const { highlighter, classes, loaded } = shiki;
  if (!loaded.has(language)) {
    await highlighter.loadLanguage(bundledLanguages[language as BundledLanguage]);
    loaded.add(language);
  }
  const grammar = highlighter.getLanguage(language);
  let state: Parameters<typeof grammar.tokenizeLine2>[1] = null;
  return lines.map((line) => {
    if (line.length > LINE_LIMIT) return [];
    const { tokens: packed, ruleStack } = grammar.tokenizeLine2(line, state);
    state = ruleStack;
    const tokens: Token[] = [];
    // Pairs of a start and a bit field, whose bits 15 to 23 are the colour.
    for (let at = 0; at < packed.length; at += 2) {
      const colour = classes[((packed[at + 1] ?? 0) >>> 15) & 0x1ff];
      if (colour) tokens.push({ start: packed[at] ?? 0, end: packed[at + 2] ?? line.length, colour });
    }
    return tokens;
  });
}

function createShiki(): NonNullable<typeof shiki> {
  const engine = createJavaScriptRegexEngine({ forgiving: true });
  const highlighter = createHighlighterCoreSync({ engine, themes: [theme], langs: [scriptGrammar] });
  const { colorMap } = highlighter.setTheme('classes');
  const classes = colorMap.map((colour) => COLOURS[Number(colour.slice(1)) - 1]?.[0]);
  return { highlighter, classes, loaded: new Set(['script']) };
}
