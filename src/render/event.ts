import { clip } from '../../runner/common/text.ts';
import { formatDuration, plural } from '../../runner/common/units.ts';
import type { ToolEvent, TranscriptEvent } from '../../runner/schema/transcript.ts';
import { renderAnsi } from './ansi.ts';
import { escapeHtml } from './html.ts';
import { wrapMarks } from './marks.ts';

/** Words of this step that a judge cited. */
interface Cited {
  text: string;
  check: number;
  unwanted: boolean;
}

/**
 * One step of a timeline, with about `room` characters of each of its input and output. `download` is the HTML of a
 * link to the rest.
 */
export function renderEvent(
  event: TranscriptEvent,
  position: number,
  room: number,
  download: string,
  cited: Cited[] = [],
): string {
  let omitted = 0;
  const show = (text: string, most = room): string => {
    omitted += Math.max(0, text.length - most);
    return renderCited(text.slice(0, most).trimEnd(), cited);
  };
  const body = event.type === 'tool' ? renderCall(event, room, show) : `<div class="text">${show(event.text)}</div>`;
  const cuts = [
    omitted > 0 && `${plural(omitted, 'more character')} not shown. ${download}`,
    event.cut && `${plural(event.cut, 'character')} cut when it was stored.`,
  ].map((cut) => (cut ? `<p class="cut">${cut}</p>` : ''));

  const id = `event-${position + 1}`;
  const when = `step ${position + 1}${event.atMs === undefined ? '' : `<span> · ${formatDuration(event.atMs)}</span>`}`;
  const by = event.subagent ? ` <span class="tag">subagent ${escapeHtml(clip(event.subagent, 60))}</span>` : '';
  const kind = event.type === 'message' ? event.role : event.type === 'notice' ? event.level : event.type;
  const content =
    event.type === 'tool'
      ? `<details${event.status === 'ok' && cited.length === 0 ? '' : ' open'}><summary>${nameCall(event)}${by}</summary>${body}${cuts.join('')}</details>`
      : `<div><strong>${kind === 'user' && event.turn ? `Follow-up ${event.turn}` : SPEAKERS[kind]}</strong>${by}${body}${cuts.join('')}</div>`;
  return `<li id="${id}" class="${kind}-step${by && ' nested'}"><a href="#${id}" tabindex="-1">${when}</a>${content}</li>`;
}

function renderCited(text: string, cited: Cited[]): string {
  // A quote of a call may begin with the name of a field, which the page shows apart.
  const marks = cited.flatMap(({ text: quote, ...mark }) =>
    [quote, ...quote.split('\n').map((line) => line.replace(/^\w+: /, ''))]
      .filter((part) => part.trim() && text.includes(part))
      .slice(0, 1)
      .map((part) => ({ ...mark, start: text.indexOf(part), end: text.indexOf(part) + part.length })),
  );
  let [html, at] = ['', 0];
  for (const { start, end, open, close } of wrapMarks(marks, 0, text.length)) {
    html += renderAnsi(text.slice(at, start)) + open + renderAnsi(text.slice(start, end)) + close;
    at = end;
  }
  return html + renderAnsi(text.slice(at));
}

const SPEAKERS: Record<string, string> = {
  user: 'Prompt',
  assistant: 'Agent',
  info: 'Host',
  warning: 'Warning from the host',
  error: 'Error from the host',
};

function nameCall({ tool, target, status }: ToolEvent): string {
  const subject = target ? ` <span class="path">${escapeHtml(clip(target, 160))}</span>` : '';
  const outcome =
    status === 'ok' ? '' : ` <span class="status ${status === 'unfinished' ? 'timeout' : 'fail'}">${status}</span>`;
  return `<strong>${escapeHtml(clip(tool, 60)) || 'tool'}</strong>${subject}${outcome}`;
}

/** Its input goes field by field, since nobody wants to read a file's content as a JSON string. */
function renderCall({ input, output }: ToolEvent, room: number, show: (text: string, most?: number) => string): string {
  const isRecord = input !== null && typeof input === 'object' && !Array.isArray(input);
  const fields: [string, unknown][] = isRecord ? Object.entries(input) : input === undefined ? [] : [['input', input]];
  const row = (name: string, html: string): string =>
    `<dt>${escapeHtml(clip(name, 40))}</dt><dd><pre>${html}</pre></dd>`;
  let left = room;
  const rows = fields.slice(0, 20).map(([name, value]) => {
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    const html = show(text, Math.max(left, 100));
    left -= text.length;
    return row(name, html);
  });
  return `<dl class="values">${rows.join('')}${row('output', show(output || 'none'))}</dl>`;
}
