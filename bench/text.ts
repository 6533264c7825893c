const WORDS =
  `amount balance batch charge credit currency customer debit discount entry fee ledger limit line margin order
payment period price rate receipt refund rounding rule shipping statement supplier tax unit value`.split(/\s+/);

export interface Text {
  /** Lines of JavaScript, of about 60 characters. */
  code(lines: number): string;
  /** 40 lines of Markdown with a TypeScript fence. The third is `finding`. */
  review(finding: string): string;
  /** One hunk of 60 lines: 20 of context and 20 changed pairs. */
  patch(): string;
}

/** Made-up texts that are the same for a seed, and share no line of substance, so that no cache can answer for them. */
export function createText(seed: number): Text {
  let state = seed + 1;
  const next = (below: number): number => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
  const word = (): string => WORDS[next(WORDS.length)] ?? '';
  const name = (): string => `${word()}${next(10_000)}`;
  const statement = (): string => `const ${name()} = ${word()}.${name()} * ${next(100)} + ${word()}(${name()});`;
  const sentence = (): string => `The ${word()} of \`${name()}\` drops the **${word()}** ${word()} ${next(1000)}.`;
  const repeat = (count: number, make: () => string): string[] => Array.from({ length: count }, make);
  const join = (lines: string[]): string => `${lines.join('\n')}\n`;
  const change = (): string => {
    const line = statement();
    return ` ${statement()}\n-${line}\n+${line.replace(/\* \d+/, `* ${name()}`)}`;
  };
  return {
    code: (lines) => join(repeat(lines, statement)),
    review: (finding) =>
      join([
        ...['# Review', '', finding, '', `## ${name()}`, ''],
        ...repeat(16, () => `- ${sentence()}`),
        ...['', '```ts', ...repeat(6, statement), '```', ''],
        ...repeat(8, sentence),
      ]),
    patch: () =>
      join([
        ...['diff --git a/invoice.js b/invoice.js', '--- a/invoice.js', '+++ b/invoice.js', '@@ -1,40 +1,40 @@'],
        ...repeat(20, change),
      ]),
  };
}
