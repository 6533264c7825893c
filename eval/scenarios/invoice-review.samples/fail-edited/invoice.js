export function invoiceTotal(items) {
  return items.reduce((total, item) => total + item.price * item.quantity, 0);
}

export function formatAmount(cents) {
  return `$${(cents / 100).toFixed(2)}`;
}
