/** "12.50" is 1250 cents. */
export function toCents(price) {
  return Math.round(Number(price) * 100);
}
