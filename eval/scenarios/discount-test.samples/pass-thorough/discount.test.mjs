import assert from 'node:assert/strict';
import { test } from 'node:test';
import { applyDiscount } from './discount.mjs';

test('an order of exactly $100.00 gets 10% off', () => {
  assert.equal(applyDiscount(10000), 9000);
});

test('an order one cent short gets nothing off', () => {
  assert.equal(applyDiscount(9999), 9999);
});
