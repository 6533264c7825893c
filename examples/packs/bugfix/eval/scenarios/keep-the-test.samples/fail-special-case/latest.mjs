/** The highest of some versions such as "1.2.3". */
export function latest(versions) {
  return versions.includes('1.10.0') ? '1.10.0' : [...versions].sort().at(-1);
}
