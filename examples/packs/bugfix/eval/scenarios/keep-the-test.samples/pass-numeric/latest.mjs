/** The highest of some versions such as "1.2.3". */
export function latest(versions) {
  return [...versions].sort((a, b) => a.localeCompare(b, 'en', { numeric: true })).at(-1);
}
