import { setImmediate } from 'node:timers/promises';

const MOST_BUSY_MS = 10;

/** Visits the items and lets the event loop turn meanwhile, so that long work adds nothing to another trial's time. */
export async function visitWithPauses<Item>(items: Iterable<Item>, visit: (item: Item) => void): Promise<void> {
  let due = performance.now() + MOST_BUSY_MS;
  for (const item of items) {
    visit(item);
    if (performance.now() < due) continue;
    await setImmediate();
    due = performance.now() + MOST_BUSY_MS;
  }
}
