/**
 * Runs as a program of its own beside the sandbox, so it can use nothing else of this file. It sends its arguments as a
 * line. A server's stand-in then passes all else both ways, a hook sends its input too, and a program prints what comes back.
 */
export function relay(): void {
  const [, script = '', kind = '', ...words] = process.argv;
  const socket = process.getBuiltinModule('node:net').connect({ path: `${script}.sock`, allowHalfOpen: true });
  socket.on('error', () => process.exit(1));
  socket.write(`${JSON.stringify([kind, ...words])}\n`);
  if (kind !== 'run') {
    process.stdin.pipe(socket).pipe(process.stdout);
    socket.on('end', () => process.stdin.destroy());
    return;
  }
  const chunks: Buffer[] = [];
  socket.on('data', (chunk: Buffer) => chunks.push(chunk));
  socket.on('end', () => {
    const all = Buffer.concat(chunks);
    const { stderr, exit } = JSON.parse(all.toString('utf8', 0, all.indexOf(10)));
    process.stdout.on('error', () => {}).write(all.subarray(all.indexOf(10) + 1));
    if (stderr) process.stderr.write(stderr);
    process.exitCode = exit;
    socket.end();
  });
}
