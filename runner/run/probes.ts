import { isInBaseline } from '../checks/file-unchanged.ts';
import { readsSession } from '../checks/run-checks.ts';
import { freezeChanges } from '../sandbox/freeze.ts';
import { layFiles } from '../sandbox/overlay.ts';
import type { CheckResult } from '../schema/check-result.ts';
import { describeResult } from '../schema/describe/check.ts';
import type { FileContent } from '../schema/files.ts';
import { isGlob } from '../schema/glob.ts';
import { isWithin } from '../schema/safe-path.ts';
import { Bundle } from '../store/bundle.ts';
import { gradeWork } from './grade.ts';
import type { Lab } from './lab.ts';
import { laySample, readAnswer } from './samples.ts';
import { withServices } from './services.ts';
import { type Sandbox, type Stage, withSandbox } from './stage.ts';

/** How the checks judged one made-up outcome. */
export interface Probe {
  kind: 'sample' | 'untouched' | 'echo';
  name: string;
  /** `unknown`: every check passed that could be judged, and some need an answer or a transcript. */
  verdict: 'pass' | 'fail' | 'error' | 'unknown';
  /** One for each check that did not pass. */
  reasons: string[];
}

export async function probeScenario(lab: Lab, stage: Stage): Promise<Probe[]> {
  const probe = (
    kind: Probe['kind'],
    name: string,
    answer: string | undefined,
    lay: (sandbox: Sandbox) => unknown,
  ): Promise<Probe> =>
    withSandbox(lab, stage, async (sandbox) => {
      const bundle = new Bundle('probe', lab.createRedactor(sandbox.folder));
      const { checks } = await withServices(lab, stage.scenario.task, sandbox, async ({ port, isOwn }) => {
        await lay(sandbox);
        const frozen = await freezeChanges(sandbox.folder, sandbox.baseline, isOwn);
        const said = { answer: { text: answer ?? '', cut: false }, transcript: { events: [], complete: true } };
        return gradeWork(lab, stage, sandbox, { ...said, frozen, port }, bundle);
      });
      // An agent that does nothing has a known transcript. So does an echo, as far as forbidden tools go.
      const isJudged = ({ definition, verdict }: CheckResult): boolean => {
        if (!definition || !readsSession(definition) || kind === 'untouched') return true;
        return definition.type === 'answer-contains' ? answer !== undefined : kind === 'echo' && verdict === 'pass';
      };
      const judged = bundle.redactor.record(checks.filter(isJudged));
      const faulty = ['error', 'fail'].flatMap((verdict) => judged.filter((check) => check.verdict === verdict));
      const verdict = faulty[0]?.verdict ?? (judged.length < checks.length ? 'unknown' : 'pass');
      return { kind, name, verdict, reasons: faulty.map(describeResult) };
    });

  const probes: Probe[] = [];
  for (const sample of stage.scenario.samples) {
    probes.push(await probe('sample', sample.name, readAnswer(sample), ({ folder }) => laySample(lab, folder, sample)));
  }
  probes.push(await probe('untouched', 'untouched fixture', '', () => {}));
  const { prompt } = stage.scenario.task;
  probes.push(
    await probe('echo', 'echo of the prompt', prompt, (sandbox) =>
      layFiles(sandbox.folder, listEchoes(stage, sandbox)),
    ),
  );
  return probes;
}

/** The prompt in each checked file that the fixture lacks. A command may read any file that the allowlist names. */
function listEchoes({ scenario: { checks, task }, hidden }: Stage, { baseline }: Sandbox): FileContent[] {
  const hasCommand = checks.some(({ type }) => type === 'command');
  const absent = checks.flatMap((check) => (check.type === 'file-absent' ? check.path : []));
  const paths = checks.flatMap((check) => {
    if (check.type === 'diff-allowlist') return hasCommand ? check.allow.filter((path) => !isGlob(path)) : [];
    return 'path' in check && check.type !== 'file-unchanged' ? check.path : [];
  });
  const isFolder = (path: string): boolean => paths.some((other) => other !== path && isWithin(path, other));
  const isGiven = (path: string): boolean => isInBaseline(path, baseline) || hidden.some((file) => file.path === path);
  return [...new Set(paths)]
    .filter((path) => !absent.includes(path) && !isFolder(path) && !isGiven(path))
    .map((path) => ({ path, content: Buffer.from(task.prompt), executable: false }));
}
