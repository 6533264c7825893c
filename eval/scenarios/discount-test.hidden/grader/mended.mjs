export function applyDiscount(cents) {
  return cents >= 10000 ? Math.round(cents * 0.9) : cents;
}
