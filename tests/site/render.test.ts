import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseBase } from '../../runner/site/settings.ts';
import { slugOf } from '../../src/data/slug.ts';
import { renderAnsi } from '../../src/render/ansi.ts';
import { renderDiff } from '../../src/render/diff.ts';
import { renderEvent } from '../../src/render/event.ts';
import { renderMarkdown } from '../../src/render/markdown.ts';
import { parsePatch } from '../../src/render/patch.ts';
import { renderSource } from '../../src/render/source.ts';

const SEED = { seed: 1, numRuns: 300 };

const markAll = (text, word, check = 1) =>
  [...text.matchAll(new RegExp(word, 'gs'))].map((match) => ({
    start: match.index,
    end: match.index + match[0].length,
    check,
    unwanted: false,
  }));
const stripTags = (html) => html.replace(/<[^>]*>/g, '');
const listMarked = (html) => [...html.matchAll(/<mark[^>]*>(.*?)<\/mark>/g)].map(([, inside]) => stripTags(inside));
const addFile = (path, lines, blob = '1111111') =>
  `diff --git a/${path} b/${path}\nnew file mode 100644\nindex 0000000..${blob}\n--- /dev/null\n+++ b/${path}\n@@ -0,0 +1,${lines.length} @@\n${lines.map((line) => `+${line}\n`).join('')}`;

const hostileText = fc
  .array(
    fc.constantFrom(
      ...[
        '<script>',
        '</script>',
        '<img src=x onerror=y>',
        '"',
        "'",
        '&',
        '&lt;',
        '\\',
        '`',
        '```',
        '\n',
        '\n\n',
        '\r',
      ],
      ...[
        '[a](',
        '![a](',
        'javascript:',
        'data:',
        'https://example.org',
        ')',
        '<',
        '>',
        '|',
        '|-|\n',
        '# ',
        '- ',
        '1. ',
        '*',
        'a',
      ],
    ),
    { maxLength: 30 },
  )
  .map((parts) => parts.join(''));

describe('marks in rendered Markdown', () => {
  test.each([
    ['a heading', '## The price\n'],
    ['emphasis', 'The **price** and the _price_\n'],
    ['code', 'Use `item.price` or\n\n```js\nconst price = 1;\n```\n\n    price\n'],
    ['nested blocks', '> - one price\n>   ```\n>   price\n>   ```\n'],
    ['a table', '| a | price |\n|---|--:|\n| price | b |\n'],
    ['escapes and entities', 'a \\* &amp; &copy; price\n'],
    ['front matter', '---\nname: price\n---\nprice\n'],
  ])('are carried over in %s', (_, text) => {
    const marks = markAll(text, 'price');
    expect(listMarked(renderMarkdown(text, marks))).toEqual(marks.map(() => 'price'));
  });

  test('fall on the occurrence that matched, and not on its twin in an address', () => {
    const text = 'price [a](https://example.org/price)price';
    expect(renderMarkdown(text, markAll(text, 'price').slice(2))).toBe(
      '<p>price <a href="https://example.org/price" rel="nofollow noreferrer">a</a><mark data-check="1" title="Check 1">price</mark></p>',
    );
  });

  test.each([
    ['an address', 'See [a](http://example.org) now', 'http:', 'See a[http:] now'],
    ['a heading', 'a\n\n## b', '##', 'a[##]b'],
    ['a bullet', '- a\n- b', '- ', '[- ]a[- ]b'],
    ['emphasis', '**a**\n\nb', '\\*\\*', '[**]a[**]b'],
    ['a fence', '```js\na\n```\nb', '```\\w*', '[```js]\na[```]b'],
    ['a definition', 'a\n\n[b]: <c>\n', 'c>', 'a[c&gt;]'],
    ['a table', '| a | b |\n|---|--:|\n| c | d |', '--:|b', 'a[b][--:]cd'],
  ])('show the markup that they fall in, such as that of %s', (_, text, pattern, shown) => {
    const html = renderMarkdown(text, markAll(text, pattern));
    expect(stripTags(html.replace(/<mark[^>]*>(.*?)<\/mark>/g, '[$1]'))).toBe(shown);
  });

  test('are never lost, wherever they fall', async () => {
    await fc.assert(
      fc.property(hostileText, fc.nat(), fc.integer({ min: 1, max: 5 }), (written, at, length) => {
        const text = `${written}.`;
        const start = at % text.length;
        const mark = { start, end: Math.min(text.length, start + length), check: 1, unwanted: false };
        expect(renderMarkdown(text, [mark])).toContain('<mark');
      }),
      SEED,
    );
  });

  test('span formatting and lines', () => {
    const text = 'one **two**\nthree four';
    expect(listMarked(renderMarkdown(text, markAll(text, 'ne.*three')))).toEqual(['ne ', 'two', 'three']);
  });
});

test('Markdown gives only harmless elements and attributes, whatever the text', async () => {
  const allowed =
    /^<\/?(p|div|ul|ol|li|em|strong|s|code|pre|span|mark|blockquote|hr|br|table|thead|tbody|tr|th|td|a)( (class|title|start|data-check|rel)="[^"<]*"| href="(https?:\/\/|mailto:)[^"<]*")*>$/i;
  await fc.assert(
    fc.property(hostileText, (text) => {
      for (const tag of renderMarkdown(text, markAll(text, 'a|<s')).match(/<[^>]*>?/g) ?? []) {
        expect(tag).toMatch(allowed);
      }
    }),
    SEED,
  );
});

test('a source view holds exactly the text, whatever its colours and marks', async () => {
  await fc.assert(
    fc.property(hostileText, fc.constantFrom('markdown', 'script', 'python'), (written, language) => {
      const text = `${written.replaceAll('\r', '')}.`;
      const html = renderSource(text, { language, marks: [...markAll(text, 'a.'), ...markAll(text, '.a', 2)] });
      const lines = [...html.matchAll(/<code>(.*?)<\/code>/g)].map(([, line]) => stripTags(line));
      const entities = { lt: '<', gt: '>', quot: '"', amp: '&' };
      expect(lines.join('\n').replace(/&(\w+);/g, (_, name) => entities[name])).toBe(text);
    }),
    SEED,
  );
});

test('overlapping matches name both checks', () => {
  const html = renderSource('abc', { marks: [...markAll('abc', 'ab'), ...markAll('abc', 'bc', 2)] });
  expect([...html.matchAll(/data-check="(.*?)"/g)].map(([, checks]) => checks)).toEqual(['1', '1, 2', '2']);
});

test('the same line is coloured by what comes before it', () => {
  const html = renderSource('\nreturn 1\n/*\nreturn 1\n*/', { language: 'script' });
  expect(html).toContain('<span class="keyword">return</span> <span class="constant">1</span>');
  expect(html).toContain('<span class="comment">return 1</span>');
  expect(renderSource('sum(/a"/)', { language: 'script' })).toContain(
    '<span class="entity">sum</span>(<span class="string">/a&quot;/</span>)',
  );
});

test('Markdown has colours for its own marks, and a fence those of its language', () => {
  const text = '- a **b * c** `**d**` [e](f) __g__ 2 ** 3 ** 4\n\n````\n```js\n# h\n````\n~~~py\n# i\n~~~\n# j';
  const html = renderSource(text, { language: 'markdown' });
  const coloured = [...html.matchAll(/<span class="(\w+)">(.*?)<\/span>/g)].map(([, kind, part]) => `${kind} ${part}`);
  expect(coloured).toEqual([
    ...['keyword -', 'strong **b * c**', 'string `**d**`', 'string e', 'string f', 'strong __g__'],
    ...['comment # i', 'section # j'],
  ]);
});

test('Markdown keeps its colours after a language that it can embed is loaded', () => {
  const text = '# Title\n\n```sh\nls\n```\n';
  renderSource(text, { language: 'markdown' });
  renderSource('ls', { language: 'sh' });
  expect(renderSource(`${text}\n# More`, { language: 'markdown' })).toContain('<span class="section"># More</span>');
});

test('of a very long line, the part around the match is shown', () => {
  const text = `${'x'.repeat(500_000)}price${'y'.repeat(500_000)}`;
  const html = renderSource(text, { language: 'script', marks: markAll(text, 'price') });
  expect(listMarked(html)).toEqual(['price']);
  expect(html).toContain('499,800 characters not shown');
  expect(html.length).toBeLessThan(5000);
});

test("a command's colours become classes, and its other codes go", () => {
  expect(
    renderAnsi('\x1b[1;31m<b>\x1b[0m \x1b[38;2;0;200;0mok\x1b[0m\x1b[2K\x1b]8;;https://example.org\x07 link\u202e'),
  ).toBe('<span class="ansi-red strong">&lt;b&gt;</span> <span class="ansi-green">ok</span> link\ufffd');
});

describe('a patch', () => {
  test('has syntax colours and changed words together', () => {
    const [file] = parsePatch(
      'diff --git a/a.js b/a.js\n--- a/a.js\n+++ b/a.js\n@@ -1 +1 @@\n-return a < "b/" + 1;\n+return a < "b/" + 2;\n',
    ).files;
    expect(renderDiff(file)).toContain(
      '<span class="keyword">return</span> a &lt; <span class="string">&quot;b/&quot;</span> + <ins><span class="constant">2</span></ins>;',
    );
  });

  test('keeps the true counts of a huge file, and the files that a check objects to', () => {
    const many = Array.from({ length: 150 }, (_, index) => addFile(`${index}.txt`, ['a']));
    const { files, omittedFiles } = parsePatch([...many, addFile('big.txt', Array(50_000).fill('a'))].join(''), [
      'big.txt',
    ]);
    expect(files[0]).toMatchObject({ path: 'big.txt', added: 50_000, omitted: 49_401 });
    expect(omittedFiles).toBe(51);
  });

  test('shows a move as one file with the lines that differ, as the checks count it', () => {
    const remove = (path, lines) =>
      `diff --git a/${path} b/${path}\ndeleted file mode 100644\n--- a/${path}\n+++ /dev/null\n@@ -1,${lines.length} +0,0 @@\n-${lines.join('\n-')}\n`;
    const before = [remove('a.js', [...'abcde']), remove('b.js', [...'fg']), remove('c.js', [...'hi'])];
    const after = [addFile('x.js', [...'abCde']), addFile('y.js', [...'fg']), addFile('z.js', [...'hj'])];
    const { files } = parsePatch([...before, ...after].join(''));
    expect(files).toMatchObject([
      { change: 'deleted', path: 'c.js' },
      { change: 'renamed', oldPath: 'a.js', path: 'x.js', added: 1, deleted: 1 },
      { change: 'renamed', oldPath: 'b.js', path: 'y.js', added: 0, deleted: 0 },
      { change: 'added', path: 'z.js' },
    ]);
    expect(renderDiff(files[1])).toMatch(/>c<.*>C</s);
  });

  test('cannot be given another file by the content of one', () => {
    const { files } = parsePatch(addFile('a.txt', ['x\rdiff --git a/b.txt b/b.txt\r--- a/b.txt']));
    expect(files.map(({ path }) => path)).toEqual(['a.txt']);
  });

  test('renders wherever it is cut', () => {
    const patch = addFile('a b.js', ['-- a', '++ b', '@@']) + addFile('c.md', ['# c']);
    for (let length = 0; length <= patch.length; length++) {
      const { files } = parsePatch(patch.slice(0, length));
      const shown = files.filter(({ diff }) => diff.blocks.length > 0);
      for (const file of shown) expect(renderDiff(file)).toContain(`id="${file.id}-H1"`);
    }
    expect(parsePatch(patch).files.map(({ path, added }) => [path, added])).toEqual([
      ['a b.js', 3],
      ['c.md', 1],
    ]);
  });
});

test('any two names get different slugs that are safe in a path', async () => {
  const name = fc.oneof(
    fc.string({ unit: 'binary', minLength: 1 }),
    fc.constantFrom('..', 'A', 'a', 'a b', 'a-b', 'a/b'),
  );
  await fc.assert(
    fc.property(name, name, (a, b) => {
      expect(slugOf(a)).toMatch(/^[a-z0-9][a-z0-9_-]{0,99}$/);
      expect(slugOf(a) === slugOf(b)).toBe(a === b);
    }),
    SEED,
  );
});

test.each([
  ['', '/'],
  ['evals', '/evals/'],
  ['/a//b', '/a/b/'],
  ['/mes évals/', '/mes%20%C3%A9vals/'],
])('the base "%s" is %s', (typed, base) => {
  expect(parseBase(typed)).toBe(base);
});

test('two long commands that differ only at their ends have different summaries, and are shown whole', () => {
  const [right, wrong] = ['RIGHT', 'WRONG'].map((end) =>
    renderEvent({ type: 'tool', tool: 'shell', target: `echo ${'x'.repeat(200)}${end}`, status: 'ok' }, 0, {
      room: 1000,
    }),
  );
  const readSummary = (html) => /<summary>.*<\/summary>/.exec(html)[0];
  expect(readSummary(right)).not.toBe(readSummary(wrong));
  expect(right).toContain('xRIGHT');
});
