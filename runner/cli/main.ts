import { runProgram } from './program.ts';

// `trialbook runs | head` closes the pipe early, and a closed terminal must not cost a run its trials.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

// A report that a full disk cut short must not look like a success.
process.stdout.once('error', ({ code, message }: NodeJS.ErrnoException) => {
  if (code !== 'ENOSPC' && code !== 'EDQUOT') return;
  process.stderr.write(`error [output-failed]: The output could not be written: ${message}\n`);
  process.once('exit', () => {
    process.exitCode ||= 3;
  });
});

process.exitCode = await runProgram(process.argv.slice(2));
