import { basename } from 'node:path';
import { findChanges } from '../../../runner/checks/calls/changes.ts';
import type { Transcript } from '../../../runner/schema/transcript.ts';
import type { Trial } from '../../../runner/schema/trial.ts';

/** By path, the positions of the steps that changed each file. A script counts only if it names the file, or ran just then. */
export function listChangeSteps({ changes = [] }: Trial, transcript: Transcript | undefined): Map<string, number[]> {
  if (!transcript || changes.length === 0) return new Map();
  const files = { hasFiles: true, frozen: { changes }, baseline: { tree: new Map() }, scrub: (text: string) => text };
  const last = new Map(changes.map(({ path, steps }) => [path, steps]));
  const hits = findChanges(transcript, files).filter(
    ({ event, call, target = '' }) =>
      call.tool !== 'shell' || last.get(target)?.includes(event) || call.target?.includes(basename(target)),
  );
  const groups = Map.groupBy(hits, ({ target = '' }) => target);
  return new Map([...groups].map(([path, own]) => [path, [...new Set(own.map(({ event }) => event))]]));
}
