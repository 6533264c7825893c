import { basename } from 'node:path';
import { findDefinition } from '../checks/registry.ts';
import { type Diagnostic, error, suggest, throwIfErrors, warning } from '../common/diagnostic.ts';
import { plural } from '../common/units.ts';
import type { Sample, Scenario } from '../project/types.ts';
import type { SampleTurn } from '../schema/files.ts';
import { hasJudged } from '../schema/stored-scenario.ts';
import type { RunContext } from './context.ts';
import type { PreparedScenario } from './prepare.ts';
import { listTurns } from './samples.ts';

/** What the scripted model plays in one trial. */
export interface Script {
  sample: string;
  turns: SampleTurn[];
}

/** The samples that `scripted` or `scripted/a,b` names in each scenario, which its trials play in turn. */
export function pickSamples(
  model: string,
  scenarios: Scenario[],
): { picked: Map<string, Sample[]>; warnings: Diagnostic[] } {
  const names = model === 'scripted' ? [undefined] : model.slice('scripted/'.length).split(',');
  const diagnostics: Diagnostic[] = [];
  const picked = scenarios.map((scenario): [string, Sample[]] => {
    const samples = names.flatMap((name) => {
      const sample = scenario.samples.find((item) =>
        name === undefined ? item.expect === 'pass' : item.name === name.trim(),
      );
      diagnostics.push(...(sample ? warnOfSilence(scenario, sample) : [describeMissing(scenario, name)]));
      return sample ?? [];
    });
    return [scenario.name, samples];
  });
  const playable = picked.flatMap(([name, samples]) => (samples.length === names.length ? name : []));
  throwIfErrors(foldMissing(diagnostics, scenarios.length - playable.length, playable));
  return { picked: new Map(picked), warnings: diagnostics };
}

export async function readScripts(
  context: RunContext,
  prepared: PreparedScenario,
  samples: Sample[],
): Promise<Script[]> {
  const scripts: Script[] = [];
  for (const sample of samples) {
    // A sample's name would tell a judge what to say.
    const filler = hasJudged(prepared.scenario.checks)
      ? 'Done.'
      : `The scripted model played the sample ${sample.name}.`;
    const turns = (await listTurns(context, prepared, sample)).map(({ steps, answer }) => ({
      steps,
      answer: answer || filler,
    }));
    scripts.push({ sample: sample.name, turns });
  }
  return scripts;
}

/** An imported suite has hundreds of scenarios with no sample. */
function foldMissing(diagnostics: Diagnostic[], count: number, [playable]: string[]): Diagnostic[] {
  const first = diagnostics.find(({ severity }) => severity === 'error');
  if (!first || count < 2) return diagnostics;
  const message = `${first.message}, and neither ${count === 2 ? 'has' : 'have'} ${plural(count - 1, 'other')}`;
  const next = playable ? `${first.next} Or pick scenarios that have one, as with --scenario ${playable}.` : first.next;
  return [{ ...first, message, next }];
}

function describeMissing({ name, file, samples }: Scenario, wanted: string | undefined): Diagnostic {
  const folder = `${basename(file).replace(/(\.eval)?\.jsonc?$/, '')}.samples`;
  const add = `Put the files that a good answer leaves in ${folder}/${wanted || 'pass-good'}/, beside the scenario.`;
  const what = wanted === undefined ? 'passing sample' : `sample "${wanted}"`;
  const next =
    (wanted &&
      suggest(
        wanted,
        samples.map((sample) => sample.name),
      )) ||
    add;
  return error('sample-not-found', `The scenario ${name} has no ${what} for the scripted model to play`, {
    at: { file },
    next,
  });
}

function warnOfSilence({ checks, name }: Scenario, sample: Sample): Diagnostic[] {
  if (
    sample.answer ||
    sample.steps?.at(-1)?.action === 'answer' ||
    !checks.some((check) => findDefinition(check)?.reads === 'answer' && !('negate' in check && check.negate))
  )
    return [];
  const message = `The scenario ${name} checks the final answer, and its sample ${sample.name} has none`;
  const next = `Write one in ${sample.name}.answer.md, beside the sample.`;
  return [warning('sample-without-answer', message, { at: { file: sample.path }, next })];
}
