import { decodeText, unifyLineEnds } from '../../runner/common/text.ts';
import type { AblationResult, SectionResult } from '../../runner/stats/experiments/ablation.ts';
import { readEvidence } from '../../runner/store/evidence.ts';
import type { StoredRun } from '../../runner/store/runs.ts';

/** A stretch of a file: a section, or what lies between sections and stayed in every trial. */
export interface Passage {
  text: string;
  section?: SectionResult & { index: number };
}

/** The files that an ablation tested, each cut into passages. */
export function listPassages(
  { folder, report }: StoredRun,
  { sections }: AblationResult,
): { file: string; passages: Passage[] }[] {
  const numbered = sections.map((section, index) => ({ ...section, index }));
  return [...Map.groupBy(numbered, ({ file }) => file)].map(([file, own]) => {
    const stored = report.harness?.files.find(({ path }) => path === file);
    const content = stored?.state !== 'private' && readEvidence(folder, stored);
    const lines = content ? unifyLineEnds(decodeText(content)).split('\n') : [];
    let done = 0;
    const take = (end: number): string => {
      const text = lines.slice(done, end).join('\n').trimEnd();
      done = end;
      return text;
    };
    const passages = own.flatMap((section): Passage[] => [
      { text: take(section.lines?.[0]?.[0] ?? 0) },
      { text: take(section.lines?.at(-1)?.[1] ?? lines.length), section },
    ]);
    return {
      file,
      passages: [...passages, { text: take(lines.length) }].filter(({ text, section }) => section ?? text),
    };
  });
}
