/**
 * Runs as a program of its own beside the sandbox, so it can use nothing else of this file. It sends its arguments as a
 * line, and then passes all else both ways.
 */
export function relay(): void {
  const [, script = '', ...words] = process.argv;
  const socket = process.getBuiltinModule('node:net').connect({ path: `${script}.sock`, allowHalfOpen: true });
  socket.on('error', () => process.exit(1));
  socket.on('end', () => process.stdin.destroy());
  socket.write(`${JSON.stringify(words)}\n`);
  process.stdin.pipe(socket).pipe(process.stdout);
}
