import { stripVTControlCharacters } from 'node:util';
import Anser from 'anser';
import { escapeHtml } from './html.ts';

/** A command's output with its colours, as classes that are legible in both themes. Other escape codes are dropped. */
export function renderAnsi(output: string): string {
  if (!output.includes('\x1b')) return escapeHtml(output.replace(/\r+\n?/g, '\n'));
  // biome-ignore lint/suspicious/noControlCharactersInRegex: the escape character is what this looks for
  const text = output.replace(/\x1b\][^\x07\x1b]*(\x07|\x1b\\)/g, '').replace(/\r+\n?/g, '\n');
  return Anser.ansiToJson(text, { remove_empty: true })
    .map(({ content, fg, bg, decorations }) => {
      const html = escapeHtml(stripVTControlCharacters(content));
      const classes = [findHue(fg) ?? findHue(bg), decorations.includes('bold') && 'strong'].filter(Boolean);
      return classes.length > 0 ? `<span class="${classes.join(' ')}">${html}</span>` : html;
    })
    .join('');
}

/** The nearest of a terminal's six hues to `r, g, b`. Black, white and grey take the page's own colour. */
function findHue(colour: string | null): string | undefined {
  const channels = colour?.split(',').map(Number) ?? [];
  const [most, least] = [Math.max(...channels), Math.min(...channels)];
  if (channels.length !== 3 || most - least < 40) return undefined;
  const bits = channels.reduce((sum, value, index) => sum + (value > (most + least) / 2 ? 1 << index : 0), 0);
  return `ansi-${['red', 'green', 'yellow', 'blue', 'magenta', 'cyan'][bits - 1]}`;
}
