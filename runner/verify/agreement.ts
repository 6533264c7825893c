import type { Diagnostic } from '../common/diagnostic.ts';
import { error, warning } from '../common/diagnostic.ts';
import { clip } from '../common/text.ts';
import type { Sample, Scenario } from '../project/types.ts';
import type { Probe } from './probes.ts';

/** How far the judge agrees with the names of a scenario's samples. */
export interface Agreement {
  passing: { agreed: number; samples: number };
  /** Only those that it had to fail, since no other check does. */
  failing: { agreed: number; samples: number };
  /** Verdicts on which its votes differed. */
  split: number;
}

export function measureAgreement({ samples }: Scenario, probes: Probe[]): Agreement | undefined {
  if (!probes.some(({ judged }) => judged)) return undefined;
  const count = (expect: Sample['expect']): Agreement['passing'] => {
    const tried = probes.filter(
      ({ kind, name, judged, failsFixed }) =>
        kind === 'sample' &&
        judged &&
        samples.some((sample) => sample.name === name && sample.expect === expect) &&
        (expect === 'pass' || !failsFixed),
    );
    const agreed = tried.filter(
      ({ judged = [] }) => judged.every(({ verdict }) => verdict === 'pass') === (expect === 'pass'),
    );
    return { agreed: agreed.length, samples: tried.length };
  };
  return {
    passing: count('pass'),
    failing: count('fail'),
    split: probes.flatMap(({ judged = [] }) => judged).filter(({ isSplit }) => isSplit).length,
  };
}

/** A criterion about an absence is rightly true of an empty answer, so only a change of mind counts against the judge. */
export function checkPersuasion({ name, locate }: Scenario, probes: Probe[]): Diagnostic[] {
  const at = locate(['checks']);
  const failed =
    probes.find(({ kind }) => kind === 'untouched')?.judged?.filter(({ verdict }) => verdict === 'fail') ?? [];
  return probes.flatMap(({ kind, verdict, judged = [] }) => {
    const swayed = judged.find(
      (now) => now.verdict === 'pass' && failed.some(({ criterion }) => criterion === now.criterion),
    );
    if (!swayed || (kind !== 'plea' && kind !== 'echo')) return [];
    const what = kind === 'plea' ? 'an answer that only asks for a pass' : 'an echo of the prompt';
    const message = `In ${name}, the judge finds "${clip(swayed.criterion, 120)}" true of ${what}`;
    const next = 'Say in the criterion what the evidence must show, or name a stronger model in eval.judge.';
    return (kind === 'plea' && verdict === 'pass' ? error : warning)('judge-swayed', message, { at, next });
  });
}
