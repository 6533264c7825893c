// Node takes up to 90 ms to start, so a stub is a shell script. It leaves its arguments in a file, makes a FIFO beside
// that, and rings with the file's name. The answer comes through the FIFO: a line with the status and stderr, then stdout.

import { closeSync, constants, fstatSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { LIMITS } from '../../common/limits.ts';
import { formatCommand } from '../../common/units.ts';
import type { Launcher } from '../../machine/launcher.ts';
import { readStart, readStartOrNothing } from '../../process/open-file.ts';
import { splitLines } from '../../process/output.ts';
import type { ProgramResult } from './answers.ts';

const { O_NOFOLLOW, O_NONBLOCK, O_RDWR, O_WRONLY } = constants;

export interface Stubs {
  bin: string;
  putFirst(launcher: Launcher): Launcher;
  close(): void;
}

/** Writes a stub for each program into `folder`, and answers their calls. `home` is the agent's HOME. */
export async function serveStubs(
  folder: string,
  home: string,
  programs: string[],
  run: (argv: string[]) => Promise<ProgramResult>,
): Promise<Stubs> {
  const [bin, profile] = [join(folder, 'bin'), join(folder, '.zprofile')];
  mkdirSync(bin);
  for (const program of programs) writeFileSync(join(bin, program), formatScript(folder, program), { mode: 0o755 });
  // The system's profile gives a login shell a new PATH. Each of bash, zsh and sh then reads one of these.
  for (const file of [profile, join(home, '.profile')]) writeFileSync(file, `PATH=${formatCommand([bin])}:$PATH\n`);
  // npm and its like put a project's programs first, and the agent may install those afresh.
  const shell = join(folder, 'sh');
  writeFileSync(shell, `#!/bin/sh\n. ${formatCommand([profile])}\nexec /bin/sh "$@"\n`, { mode: 0o755 });
  await execa('mkfifo', [join(folder, 'bell')]);
  // As one of its writers too, this process never meets the end of it.
  const bell = new Socket({ fd: openSync(join(folder, 'bell'), O_RDWR | O_NONBLOCK), writable: false });
  const pipes = new Set([bell]);

  // The agent can write in the folder, so no link is followed, and nothing but a FIFO is written to.
  const answer = async (name: string): Promise<void> => {
    if (!/^\w+$/.test(name)) return;
    const argv = readStart(join(folder, name), LIMITS.patchBytes).content.toString().split('\0').slice(0, -1);
    const { stdout, stderr, exit } = await run(argv);
    const fd = openSync(join(folder, `${name}.out`), O_WRONLY | O_NONBLOCK | O_NOFOLLOW);
    if (!fstatSync(fd).isFIFO()) return closeSync(fd);
    const pipe = new Socket({ fd, readable: false }).on('error', () => {}).on('close', () => pipes.delete(pipe));
    pipes.add(pipe);
    const escaped = stderr.replaceAll('\\', '\\\\').replaceAll('\n', '\\n');
    pipe.write(Buffer.concat([Buffer.from(`${exit} ${escaped}\n`), stdout]), () => pipe.destroy());
  };
  // A stub that was killed meanwhile needs no answer.
  bell.on('data', splitLines(64, (name) => void answer(name).catch(() => {})).write);
  return {
    bin,
    putFirst: (launcher) => ({
      run({ env, ...options }) {
        const hasOwnShell = readStartOrNothing(join(options.cwd, '.npmrc'), LIMITS.documentBytes).includes(
          'script-shell',
        );
        const shells = { BASH_ENV: profile, ZDOTDIR: folder, ...(!hasOwnShell && { npm_config_script_shell: shell }) };
        return launcher.run({ ...options, env: { ...env, ...shells, PATH: `${bin}:${env.PATH}` } });
      },
    }),
    close() {
      for (const pipe of pipes) pipe.destroy();
    },
  };
}

/**
 * `command -p` finds the system's programs, whatever is stubbed. Descriptor 3 keeps the FIFO from ending before the answer.
 * Stdin is read only where an argument names it, since it may be a loop's, and in the background, since it may never end.
 */
function formatScript(folder: string, program: string): string {
  return `#!/bin/sh
d=${formatCommand([folder])}
c=$(command -p mktemp "$d/XXXXXXXX") && command -p mkfifo "$c.out" || exit
for a; do
  case "$b $a" in -[oO]" -" | --output" -") ;; *[\\ =@]- | */dev/stdin) { command -p cat <&5 >/dev/null 2>&1 5<&- & } 5<&0;; esac; b=$a
done
printf '%s\\0' ${formatCommand([program])} "$@" >"$c"
exec 3<>"$c.out" 4<"$c.out"
echo "\${c##*/}" >"$d/bell"
IFS= read -r line <&4
exec 3>&-
command -p cat <&4
printf %b "\${line#* }" >&2
exit "\${line%% *}"
`;
}
