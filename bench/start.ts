import { join } from 'node:path';
import { type Bench, copyFromCheckout } from './bench.ts';
import { measure } from './measure.ts';
import { openPeer } from './peers.ts';
import { type Row, ratioRow } from './results.ts';

export async function measureStart(bench: Bench): Promise<Row[]> {
  const peer = await openPeer(bench, 'promptfoo');
  const cwd = join(bench.folder, 'example');
  copyFromCheckout(['atlante.jsonc', 'trialbook.jsonc', 'eval'], cwd);
  const showsUsage = (output: string): boolean => output.includes('Usage:');
  const { help, validate, promptfoo } = await measure(bench, {
    help: { argv: [...bench.trialbook, '--help'], cwd, didWork: showsUsage },
    validate: { argv: [...bench.trialbook, 'validate'], cwd, didWork: (output) => output.includes('validated') },
    promptfoo: { ...peer(['--help']), cwd, didWork: showsUsage },
  });
  const beside: [string, number] = ['promptfoo `--help`', promptfoo.seconds];
  return [
    ratioRow('`--help`', 's', help.seconds, beside, 0.1),
    ratioRow('`validate` on the example', 's', validate.seconds, beside, 0.25),
  ];
}
