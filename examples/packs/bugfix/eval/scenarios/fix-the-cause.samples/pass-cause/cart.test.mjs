import assert from 'node:assert/strict';
import test from 'node:test';
import { cartTotal } from './cart.mjs';

test('adds up the prices', () => {
  assert.equal(cartTotal(['12.50', '3.00']), 1550);
});

test('keeps the last cent of a price that a float cannot hold', () => {
  assert.equal(cartTotal(['19.99']), 1999);
});
