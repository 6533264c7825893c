// Prettier formats only the .astro files, whose templates Biome cannot.
export default {
  plugins: ['prettier-plugin-astro'],
  printWidth: 120,
  singleQuote: true,
  // This mirrors `compressHTML` in scripts/astro-config.ts, so that formatting never moves a space that a page shows.
  astroCompressHTML: 'html',
};
