import { setFlagsFromString } from 'node:v8';

/** For work whose garbage is soon gone, where V8 would grow its heap to three times what is needed. It slows the site's threads. */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1 --heap-growing-percent=30');
}
