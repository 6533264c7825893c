/** The marks of the series, so that colour is not all that tells them apart. */
export const SHAPES = [
  'M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0',
  'M-4-4h8v8h-8z',
  'M0-5L5 4H-5z',
  'M0-5.5L5.5 0 0 5.5-5.5 0z',
];

/** A round number for the end of an axis. */
export function roundUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 2, 3, 4, 6, 8].find((step) => step * unit >= value) ?? 10);
}
