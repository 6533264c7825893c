import { escapeHtml } from './html.ts';

const FILLS = { pass: '#1a7f37', fail: '#cf222e', mixed: '#9a6700', none: '#59636e' };

export interface Badge {
  label: string;
  message: string;
  tone: keyof typeof FILLS;
}

/** A status badge as an endpoint's response. `textLength` fits the text to its box in whatever font the reader has. */
export function renderBadge({ label, message, tone }: Badge): Response {
  const [left, right] = [measure(label), measure(message)];
  const width = left + right;
  const name = escapeHtml(`${label}: ${message}`);
  const write = (text: string, x: number, box: number): string =>
    `<text x="${x + 6}" y="14" textLength="${box - 12}" lengthAdjust="spacingAndGlyphs">${escapeHtml(text)}</text>`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="20" role="img" aria-label="${name}">
<title>${name}</title>
<clipPath id="round"><rect width="${width}" height="20" rx="3"/></clipPath>
<g clip-path="url(#round)"><rect width="${left}" height="20" fill="#3d444d"/><rect x="${left}" width="${right}" height="20" fill="${FILLS[tone]}"/></g>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">${write(label, 0, left)}${write(message, left, right)}</g>
</svg>
`;
  return new Response(svg, { headers: { 'content-type': 'image/svg+xml' } });
}

function measure(text: string): number {
  const narrow = text.match(/[ fijlrt.,:/()·-]/g)?.length ?? 0;
  return Math.round(narrow * 4 + (text.length - narrow) * 6.8) + 12;
}
