import { findIsolationObstacle as find } from '../machine/machine.ts';

let next = '';

export async function findIsolationObstacle(): Promise<string | undefined> {
  const obstacle = await find();
  next = obstacle?.next ?? '';
  return obstacle?.cause;
}

export function suggestIsolation(_: string): string {
  return next;
}
