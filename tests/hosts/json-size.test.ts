import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { JsonSize } from '../../runner/hosts/session/json-size.ts';

test('it takes the same texts as measuring each at once would', async () => {
  const text = fc.string({ unit: fc.constantFrom('a', '"', '\n', '\0', 'é', '😀', '\ud800'), maxLength: 30 });
  const property = fc.property(fc.array(text, { maxLength: 30 }), fc.nat(600), (texts, limit) => {
    const size = new JsonSize();
    let total = 0;
    for (const one of texts) {
      const bytes = Buffer.byteLength(JSON.stringify(one));
      const fits = total + bytes <= limit;
      expect(size.tryText(one, limit)).toBe(fits);
      if (fits) total += bytes;
    }
    expect([size.exceeds(total), size.exceeds(total - 1)]).toEqual([false, true]);
  });
  await fc.assert(property, { seed: 1 });
});
