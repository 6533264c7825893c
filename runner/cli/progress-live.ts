import { hasColour, type Line, renderLine } from './terminal.ts';

export interface LiveArea {
  start(): void;
  draw(): void;
  clear(): void;
  stop(): void;
}

/** Lines at the foot of the terminal that are drawn again as time passes. Undefined when stderr is no terminal. */
export async function createLiveArea(render: () => Line[]): Promise<LiveArea | undefined> {
  const { stderr } = process;
  if (!stderr.isTTY || process.env.TERM === 'dumb') return undefined;
  const { createLogUpdate } = await import('log-update');
  // A terminal made by a program, as in a container, may say that it has no size.
  stderr.columns ||= 80;
  stderr.rows ||= 24;
  const log = createLogUpdate(stderr, { showCursor: true });
  const draw = (): void =>
    log(
      render()
        .map((line) => renderLine(line, hasColour(stderr)))
        .join('\n'),
    );
  let timer: NodeJS.Timeout | undefined;
  return {
    start() {
      timer = setInterval(draw, 250).unref();
    },
    draw,
    clear: () => log.clear(),
    stop() {
      clearInterval(timer);
      log.clear();
    },
  };
}
