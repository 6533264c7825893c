import { expect, test } from 'vitest';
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

test('a short one is a timeout, with a warning', async () => {
  await using model = await startModel(HANG);
  const project = createHostProject(CLAUDE_CODE, model, { settings: { budget: { timeoutMs: 2000 } } });
  const { json, stderr } = await project.json(['eval']);
  expect(json.scenarios.review.trials).toMatchObject([{ verdict: 'timeout', warnings: [{ code: 'model-silent' }] }]);
  expect(stderr).toContain('before the model began to answer');
});

test("a gateway's page in place of a reply is the provider's fault, so the run does not repeat it in every trial", () => {
  const words = 'API Error: API returned an empty or malformed response (HTTP 200)';
  expect([classify(words, undefined, 'host'), classify(words, 200, 'host')]).toEqual(['provider', 'provider']);
});
