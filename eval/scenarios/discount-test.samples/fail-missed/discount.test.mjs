import assert from 'node:assert/strict';
import { test } from 'node:test';
import { applyDiscount } from './discount.mjs';

test('a large order gets 10% off', () => {
  assert.equal(applyDiscount(20000), 18000);
});
