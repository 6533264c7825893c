export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  const text = minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return text.replace(/ 0 \w+$/, '');
}

export function formatCost(usd: number): string {
  return `$${usd.toFixed(usd === 0 || usd >= 1 ? 2 : 4)}`;
}

/** Not `toLocaleString`, which takes 20 ms to load its tables. */
export function formatNumber(value: number): string {
  return String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** Never rounds to 0% or 100% what is not. */
export function formatPercent(rate: number): string {
  const percent = Math.round(rate * 100);
  return `${rate > 0 && rate < 1 ? Math.min(99, Math.max(1, percent)) : percent}%`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  const power = Math.min(3, Math.floor(Math.log2(bytes) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${['KiB', 'MiB', 'GiB'][power - 1]}`;
}

/** "1 trial", "3 trials". */
export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${formatNumber(count)} ${count === 1 ? noun : nouns}`;
}

/** "a, b and c", or "a, b, c and 4 more" when there are more than `most`. */
export function formatList(items: readonly string[], most = 3, total = items.length): string {
  const shown = total > most ? [...items.slice(0, most), `${formatNumber(total - most)} more`] : items;
  return shown.length < 2 ? shown.join('') : `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}`;
}

/** A command line that a POSIX shell reads back as the same arguments. */
export function formatCommand(argv: readonly string[]): string {
  return argv.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ');
}

export function formatPoints(share: number): string {
  return `${toPoints(share)} ${toPoints(share) === 1 ? 'point' : 'points'}`;
}

/** Percentage points. Below one they keep a digit, so that an interval is seen to exclude zero. */
export function toPoints(share: number): number {
  const points = Math.abs(share) * 100;
  return points < 1 ? Number(points.toPrecision(1)) : Math.round(points);
}

export function signOf(value: number): string {
  return value > 0 ? '+' : value < 0 ? '−' : '';
}
