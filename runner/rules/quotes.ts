/** From its first line to its last, counting from 1. */
export interface Passage {
  line: number;
  endLine: number;
}

/**
 * Finds a quote in a text whose lines end in LF. People copy from the rendered page and editors wrap lines, so white
 * space, emphasis, the marks of lists and the kind of quotation mark do not count. The first place wins.
 */
export function createQuoteFinder(text: string): (quote: string) => Passage | undefined {
  // A statement that is commented out is no instruction.
  const lines = text
    .replace(/(?<!`)<!--.*?-->/gs, (comment) => comment.replace(/.+/g, ''))
    .split('\n')
    .map(flatten);
  const whole = lines.join('');
  const findLine = (offset: number): number => {
    let end = 0;
    return (
      lines.findIndex(({ length }) => {
        end += length;
        return end > offset;
      }) + 1
    );
  };
  return (quote) => {
    const wanted = quote.split('\n').map(flatten).join('');
    const at = wanted === '' ? -1 : whole.indexOf(wanted);
    return at < 0 ? undefined : { line: findLine(at), endLine: findLine(at + wanted.length - 1) };
  };
}

function flatten(line: string): string {
  return line
    .normalize('NFKC')
    .toLowerCase()
    .replace(/^[\s>]*(#+ |[-+*] |\d+[.)] )?/, '')
    .replace(/\[([^\][]*)\]\([^()]*\)/g, '$1')
    .replace(/[\s*_`\\'"‘’“”]/g, '');
}
