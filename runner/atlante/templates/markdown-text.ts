/** Makes text read as itself in Markdown. In a table cell a pipe would end the cell, so it is escaped too. */
export function escapeProse(text: string, inCell = false): string {
  return text
    .replace(inCell ? /[\\`*_[\]<!"~|]|&(?=#?\w+;)/g : /[\\`*_[\]<!"~]|&(?=#?\w+;)/g, '\\$&')
    .replace(/^[-+#>=|]/gm, '\\$&')
    .replace(/^(\d+)([.)])/gm, '$1\\$2')
    .replace(/^[ \t]+/gm, (blanks) => [...blanks].map((blank) => `&#${blank.charCodeAt(0)};`).join(''));
}

export function codeSpan(code: string, inCell = false): string {
  const fence = '`'.repeat(longestRun(code, /`+/g) + 1);
  // Markdown drops one space from each end when both have one.
  const padding = /^`|`$/.test(code) || (code.startsWith(' ') && code.endsWith(' ') && code.trim()) ? ' ' : '';
  return fence + padding + (inCell ? code.replaceAll('|', '\\|') : code) + padding + fence;
}

export function fencedCode(code: string, language = '', meta = ''): string {
  const info = [language, meta].filter(Boolean).join(' ');
  const [mark, runs] = info.includes('`') ? (['~', /~+/g] as const) : (['`', /`+/g] as const);
  const fence = mark.repeat(Math.max(3, longestRun(code, runs) + 1));
  return `${fence}${info}\n${code}\n${fence}`;
}

export function linkDestination(url: string): string {
  return /[\s()<>]/.test(url) ? `<${url.replace(/[<>\\]/g, '\\$&').replaceAll('\n', '%0A')}>` : url;
}

export function prefixLines(text: string, prefix: string): string {
  return prefix + indentExceptFirst(text, prefix);
}

export function indentExceptFirst(text: string, prefix: string): string {
  return text.split('\n').join(`\n${prefix}`);
}

export function listItemMarker(index: number, start: number | null | undefined, ordered: boolean): string {
  return ordered ? `${(start ?? 1) + index}. ` : '- ';
}

/** A list whose items may have several lines. */
export function formatMarkdownList(items: string[], ordered = false, start: number | null = 1): string {
  return items
    .map((item, i) => {
      const marker = listItemMarker(i, start, ordered);
      return marker + item.replace(/\n(?=[^\n])/g, `\n${' '.repeat(marker.length)}`);
    })
    .join('\n');
}

/** Joins the blocks that are there with a blank line between them. */
export function joinBlocks(...blocks: (string | false | undefined)[]): string {
  return blocks.filter(Boolean).join('\n\n');
}

function longestRun(text: string, runs: RegExp): number {
  return (text.match(runs) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}
