/** The fall in the mean pass rate that "no worse" rules out, unless the user chooses another. */
export const DEFAULT_MARGIN = 0.1;
