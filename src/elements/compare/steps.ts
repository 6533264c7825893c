import { diffArrays } from 'diff';
import { create } from '../dom.ts';

/** A call, a prompt or an ending, with what the agent thought and said on the way to it. */
interface Move {
  /** The same for two moves that do the same. Words differ from trial to trial, so they are no part of it. */
  key: string;
  steps: Element[];
}

/** A diff takes time in the square of its edits. */
const MOST_EDITS = 2000;

/** The cells of a two-column grid, and the last step of each side in the first moves that differ. */
export function alignSteps(timelines: [Element[], Element[]]): { cells: Element[]; parting?: (Element | undefined)[] } {
  const [first, second] = timelines.map(listMoves) as [Move[], Move[]];
  const runs = diffArrays(
    first.map(({ key }) => key),
    second.map(({ key }) => key),
    { maxEditLength: MOST_EDITS },
  ) ?? [
    { added: false, removed: true, count: first.length },
    { added: true, removed: false, count: second.length },
  ];
  const cells: Element[] = [];
  let parting: (Element | undefined)[] | undefined;
  const addRow = (pair: Move[][], differs: boolean): void => {
    if (differs && !parting) {
      parting = [pair[0]?.[0] ?? first[0], pair[1]?.[0] ?? second[0]].map((move) => move?.steps.at(-1));
      cells.push(create('p', { class: 'notice info', id: 'part' }, 'Here they part.'));
    }
    for (const [side, moves] of pair.entries())
      cells.push(
        create(
          'ol',
          { class: differs ? 'timeline other' : 'timeline', 'data-side': side ? 'Second' : 'First' },
          ...moves.flatMap(({ steps }) => steps),
        ),
      );
  };
  for (const [at, { added, removed, count }] of runs.entries()) {
    const next = runs[at + 1];
    if (removed) addRow([first.splice(0, count), second.splice(0, next?.added ? next.count : 0)], true);
    else if (added && !runs[at - 1]?.removed) addRow([[], second.splice(0, count)], true);
    else if (!added) for (let n = 0; n < count; n++) addRow([first.splice(0, 1), second.splice(0, 1)], false);
  }
  return { cells, parting };
}

function listMoves(steps: Element[]): Move[] {
  const moves: Move[] = [];
  let waiting: Element[] = [];
  for (const step of steps) {
    waiting.push(step);
    const key = step.matches('.user-step')
      ? 'prompt'
      : step.matches('.tool-step') && step.querySelector('summary')?.innerHTML;
    if (!key) continue;
    moves.push({ key, steps: waiting });
    waiting = [];
  }
  return [...moves, { key: 'end', steps: waiting }];
}
