// Prints the tables of the manual: all of them, or those of one argument, `fixed`, `settled`, `rules`, `ablation` or `gate`.
const [only] = process.argv.slice(2);

if ((only ?? 'fixed') === 'fixed') await import('./power-fixed.ts');
if ((only ?? 'settled') === 'settled') await import('./power-settled.ts');
if ((only ?? 'rules') === 'rules') await import('./power-rules.ts');
if ((only ?? 'ablation') === 'ablation') await import('./power-ablation.ts');
if ((only ?? 'gate') === 'gate') await import('./power-gate.ts');

export {};
