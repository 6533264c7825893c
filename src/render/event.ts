import { clip } from '../../runner/common/text.ts';
import { formatDuration, plural } from '../../runner/common/units.ts';
import { shortHash } from '../../runner/schema/fingerprint.ts';
import { readTarget, type ToolEvent, type TranscriptEvent } from '../../runner/schema/transcript.ts';
import { renderFolded } from './fold.ts';
import { escapeHtml } from './html.ts';
import { type Cited, markQuote } from './marks.ts';

const TARGET_CHARS = 160;

export interface EventOptions {
  /** About how many characters of each of its texts are in sight. */
  room: number;
  /** The HTML of a link to what is left out. Without it, nothing is. */
  rest?: string;
  /** A check names this step, so it starts open. */
  isCited?: boolean;
  quotes?: Cited[];
}

/** One step of a timeline. */
export function renderEvent(event: TranscriptEvent, position: number, options: EventOptions): string {
  const { room, rest, quotes = [], isCited = false } = options;
  const show = (text: string, most = room): string =>
    renderFolded(text.trimEnd(), {
      room: most,
      rest,
      marks: quotes.flatMap((quote) => markQuote(text.trimEnd(), quote)),
    });
  const shown = event.type === 'tool' ? renderCall(event, room, show) : `<div class="text">${show(event.text)}</div>`;
  const body = event.cut
    ? `${shown}<p class="cut">${plural(event.cut, 'character')} cut when it was stored.</p>`
    : shown;

  const id = `event-${position + 1}`;
  const when = `step ${position + 1}${event.atMs === undefined ? '' : `<span> · ${formatDuration(event.atMs)}</span>`}`;
  const by = event.subagent ? ` <span class="tag">subagent ${escapeHtml(clip(event.subagent, 60))}</span>` : '';
  const kind = event.type === 'message' ? event.role : event.type === 'notice' ? event.level : event.type;
  const isOpen = isCited || quotes.length > 0 || (event.type === 'tool' && event.status !== 'ok');
  const summary =
    event.type === 'tool'
      ? nameCall(event)
      : event.type === 'reasoning' &&
        `<strong>Reasoning</strong> <span class="muted">${escapeHtml(clip(event.text.trim().split('\n', 1)[0] ?? '', 120))}</span>`;
  const content = summary
    ? `<details${isOpen ? ' open' : ''}><summary>${summary}${by}</summary>${body}</details>`
    : `<div><strong>${kind === 'user' && event.turn ? `Follow-up ${event.turn}` : SPEAKERS[kind]}</strong>${by}${body}</div>`;
  return `<li id="${id}" class="${kind}-step${by && ' nested'}"><a href="#${id}" tabindex="-1">${when}</a>${content}</li>`;
}

const SPEAKERS: Record<string, string> = {
  user: 'Prompt',
  assistant: 'Agent',
  info: 'Host',
  warning: 'Warning from the host',
  error: 'Error from the host',
};

function nameCall({ tool, target = '', input, status }: ToolEvent): string {
  // Trials that are set side by side may part in what is not shown.
  const whole = target.length > TARGET_CHARS ? ` data-whole="${shortHash(readTarget(tool, input) ?? target)}"` : '';
  const subject = target && ` <span class="path"${whole}>${escapeHtml(clip(target, TARGET_CHARS))}</span>`;
  const outcome =
    status === 'ok' ? '' : ` <span class="status ${status === 'unfinished' ? 'timeout' : 'fail'}">${status}</span>`;
  return `<strong>${escapeHtml(clip(tool, 60)) || 'tool'}</strong>${subject}${outcome}`;
}

/** Its input goes field by field, since nobody wants to read a file's content as a JSON string. */
function renderCall(call: ToolEvent, room: number, show: (text: string, most?: number) => string): string {
  const { target = '', input = target.length > TARGET_CHARS ? { target } : undefined, output } = call;
  const isRecord = input !== null && typeof input === 'object' && !Array.isArray(input);
  const fields: [string, unknown][] = isRecord ? Object.entries(input) : input === undefined ? [] : [['input', input]];
  const row = (name: string, html: string): string =>
    `<dt>${escapeHtml(clip(name, 40))}</dt><dd><pre>${html}</pre></dd>`;
  let left = room;
  const rows = (fields.length > 20 ? [['input', input] as const] : fields).map(([name, value]) => {
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    const html = show(text, Math.max(left, 100));
    left -= text.length;
    return row(name, html);
  });
  return `<dl class="values">${rows.join('')}${row('output', show(output || 'none'))}</dl>`;
}
