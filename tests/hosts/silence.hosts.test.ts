import { expect, onTestFinished, test, vi } from 'vitest';
import { classify } from '../../runner/hosts/session/faults.ts';
import { Watch } from '../../runner/hosts/session/watch.ts';
import { CLAUDE_CODE, createHostProject } from '../support/hosts.ts';
import { HANG, startModel } from '../support/model.ts';

test('a time limit that passes while the model has long been silent is an outage', () => {
  const explain = (timeoutMs, happen = () => {}) => {
    const watch = new Watch({ timeoutMs, maxTokens: 1000 });
    happen(watch);
    return watch.explain({ timedOut: true });
  };
  expect(explain(120_000)).toMatchObject({ status: 'fault', fault: 'provider' });
  expect(explain(9999)).toEqual({ status: 'timeout' });
  expect(explain(120_000, (watch) => watch.waitFor('work'))).toEqual({ status: 'timeout' });
});

test('so is a stall after a slow start, which leaves less than half of the limit', () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const explain = (workMs) => {
    const watch = new Watch({ timeoutMs: 60_000, maxTokens: 1000 });
    vi.advanceTimersByTime(32_000);
    watch.markStreaming();
    vi.advanceTimersByTime(workMs);
    watch.markStreaming();
    return watch.explain({ timedOut: true }).status;
  };
  expect([explain(1000), explain(15_000)]).toEqual(['fault', 'timeout']);
});

test('a short one is a timeout, with a warning', async () => {
  await using model = await startModel(HANG);
  const project = createHostProject(CLAUDE_CODE, model, { settings: { budget: { timeoutMs: 2000 } } });
  const { json, stderr } = await project.json(['eval']);
  expect(json.scenarios.review.trials).toMatchObject([{ verdict: 'timeout', warnings: [{ code: 'model-silent' }] }]);
  expect(stderr).toContain('before the model began to answer');
});

test('a model that called a tool has answered, even if it reports no tokens', () => {
  const watch = new Watch({ timeoutMs: 60_000, maxTokens: 1000 });
  expect(watch.noteSilence({ status: 'timeout' }, [{ type: 'tool' }])).toEqual([]);
});

test("a gateway's page in place of a reply is the provider's fault, so the run does not repeat it in every trial", () => {
  const words = 'API Error: API returned an empty or malformed response (HTTP 200)';
  expect([classify(words, undefined, 'host'), classify(words, 200, 'host')]).toEqual(['provider', 'provider']);
});
