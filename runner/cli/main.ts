import { runProgram } from './program.ts';

// `trialbook runs | head` closes the pipe early, and a closed terminal must not cost a run its trials.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

process.exitCode = await runProgram(process.argv.slice(2));
