import { listSkills } from '../../schema/transcript.ts';
import { hasResult } from '../../schema/trial.ts';
import { readTranscript } from '../../store/evidence.ts';
import { listRunFolders, type RunLocation, tryReadRun } from '../../store/runs.ts';
import type { ScenarioInputs } from '../../trial/inputs.ts';

/** What stored trials show of one scenario. */
export interface SkillUse {
  /** The skills that some trial loaded, or whose files it touched, without their plugin's name. */
  loaded: Set<string>;
  /** How many whole transcripts of a real model, on today's task, were read. */
  seen: number;
}

/** Of each scenario, only this many of the latest trials are read. */
const MOST_READ = 30;

export function readSkillUse(location: RunLocation, inputs: ScenarioInputs[]): Map<string, SkillUse> {
  const uses = new Map(inputs.map(({ scenario }) => [scenario.name, { loaded: new Set<string>(), seen: 0 }]));
  // A run's folder is named for its start.
  for (const folder of listRunFolders(location).sort().reverse()) {
    const run = tryReadRun(folder);
    if (!('report' in run)) continue;
    for (const { scenario, fingerprints } of inputs) {
      const [use, stored] = [uses.get(scenario.name) as SkillUse, run.report.scenarios[scenario.name]];
      const isTelling = !run.report.meta.scripted && stored?.fingerprints?.task === fingerprints.task;
      for (const trial of use.seen < MOST_READ ? (stored?.trials ?? []).filter(hasResult) : []) {
        const { events = [], complete = false } = readTranscript(run.folder, trial) ?? {};
        for (const call of events.filter((event) => event.type === 'tool')) {
          const touched = [...JSON.stringify([call.target, call.input]).matchAll(/skills\/([\w.-]+)\//g)];
          for (const name of [...listSkills(call), ...touched.map(([, name = '']) => name)])
            use.loaded.add(name.replace(/^.+:/, ''));
        }
        use.seen += Number(isTelling && complete && ['pass', 'fail', 'not-applicable'].includes(trial.verdict));
      }
    }
  }
  return uses;
}
