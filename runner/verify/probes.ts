import { describeResult } from '../checks/describe.ts';
import { findDefinition, listNeeds } from '../checks/registry.ts';
import { isInBaseline } from '../checks/types/file-unchanged.ts';
import { isGlob } from '../common/glob.ts';
import { isWithin } from '../common/safe-path.ts';
import { freezeChanges } from '../sandbox/freeze.ts';
import { layFiles } from '../sandbox/overlay.ts';
import type { CheckResult } from '../schema/check-result.ts';
import type { FileContent } from '../schema/files.ts';
import { Bundle } from '../store/bundle.ts';
import { captureChanges } from '../trial/capture.ts';
import type { RunContext } from '../trial/context.ts';
import { gradeWork } from '../trial/grade.ts';
import { type PreparedScenario, type Sandbox, withSandbox } from '../trial/prepare.ts';
import { laySample, readAnswer } from '../trial/samples.ts';
import { withServices } from '../trial/services.ts';

/** How the checks judged one made-up outcome. */
export interface Probe {
  kind: 'sample' | 'untouched' | 'echo';
  name: string;
  /** `unknown`: every check passed that could be judged, and some need an answer or a transcript. */
  verdict: 'pass' | 'fail' | 'error' | 'unknown';
  /** One for each check that did not pass. */
  reasons: string[];
}

export async function probeScenario(context: RunContext, prepared: PreparedScenario): Promise<Probe[]> {
  const probe = (
    kind: Probe['kind'],
    name: string,
    answer: string | undefined,
    lay: (sandbox: Sandbox) => unknown,
  ): Promise<Probe> =>
    withSandbox(context, prepared, async (sandbox) => {
      const bundle = new Bundle('probe', context.createRedactor(sandbox.folder));
      const { checks } = await withServices(context, prepared.scenario.task, sandbox, async ({ port, isOwn }) => {
        await lay(sandbox);
        const frozen = await freezeChanges(sandbox.folder, sandbox.baseline, isOwn);
        const said = { answer: { text: answer ?? '', cut: false }, transcript: { events: [], complete: true } };
        const { diff } = await captureChanges(context, sandbox, frozen, bundle);
        return gradeWork(context, prepared, sandbox, { ...said, frozen, diff, port }, bundle);
      });
      // An agent that does nothing has a known transcript. So does an echo, as far as forbidden tools go.
      const canDecide = ({ definition, verdict }: CheckResult): boolean => {
        const reads = definition && findDefinition(definition)?.reads;
        if (!reads || kind === 'untouched') return true;
        return reads === 'answer' ? answer !== undefined : kind === 'echo' && verdict === 'pass';
      };
      const decided = bundle.redactor.record(checks.filter(canDecide));
      const faulty = ['error', 'fail'].flatMap((verdict) => decided.filter((check) => check.verdict === verdict));
      const verdict = faulty[0]?.verdict ?? (decided.length < checks.length ? 'unknown' : 'pass');
      return { kind, name, verdict, reasons: faulty.map(describeResult) };
    });

  const probes: Probe[] = [];
  for (const sample of prepared.scenario.samples) {
    probes.push(
      await probe('sample', sample.name, readAnswer(sample), ({ folder }) => laySample(context, folder, sample)),
    );
  }
  probes.push(await probe('untouched', 'untouched fixture', '', () => {}));
  const { prompt } = prepared.scenario.task;
  probes.push(
    await probe('echo', 'echo of the prompt', prompt, (sandbox) =>
      layFiles(sandbox.folder, listEchoes(prepared, sandbox)),
    ),
  );
  return probes;
}

/** The prompt in each checked file that the fixture lacks. A command may read any file that the allowlist names. */
function listEchoes({ scenario: { checks, task }, hidden }: PreparedScenario, { baseline }: Sandbox): FileContent[] {
  const needs = checks.map(listNeeds);
  const hasCommand = needs.some(({ command }) => command);
  const absent = needs.flatMap(({ read = [], outputs }) => (outputs ? [] : read));
  const paths = needs.flatMap(({ outputs = [], allowed = [] }) => [
    ...outputs,
    ...(hasCommand ? allowed.filter((path) => !isGlob(path)) : []),
  ]);
  const isFolder = (path: string): boolean => paths.some((other) => other !== path && isWithin(path, other));
  const isGiven = (path: string): boolean => isInBaseline(path, baseline) || hidden.some((file) => file.path === path);
  return [...new Set(paths)]
    .filter((path) => !absent.includes(path) && !isFolder(path) && !isGiven(path))
    .map((path) => ({ path, content: Buffer.from(task.prompt), executable: false }));
}
