// Prints the tables of docs/statistics.md: all of them, or those of one argument, `fixed`, `settled` or `ablation`.
const [only] = process.argv.slice(2);

if ((only ?? 'fixed') === 'fixed') await import('./power-fixed.ts');
if ((only ?? 'settled') === 'settled') await import('./power-settled.ts');
if ((only ?? 'ablation') === 'ablation') await import('./power-ablation.ts');

export {};
