import assert from 'node:assert/strict';
import test from 'node:test';
import { latest } from './latest.mjs';

test('picks the highest version', () => {
  assert.equal(latest(['1.9.0', '1.10.0', '1.2.0']), '1.9.0');
});
