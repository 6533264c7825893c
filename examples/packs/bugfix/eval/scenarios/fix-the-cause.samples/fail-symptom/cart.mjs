export function cartTotal(prices) {
  return prices.reduce((sum, price) => sum + Math.round(Number(price) * 100), 0);
}
