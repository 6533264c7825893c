import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { inform } from './terminal.ts';

/** Anything but a yes is a no, the end of the input too. */
export async function confirm(question: string): Promise<boolean> {
  inform(`${question} [y/N]`);
  const lines = createInterface({ input: process.stdin });
  const [answer = ''] = await Promise.race([once(lines, 'line'), once(lines, 'close')]);
  lines.close();
  return /^y(es)?$/i.test(answer.trim());
}
