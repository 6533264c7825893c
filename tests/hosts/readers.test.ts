import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ClaudeReader } from '../../runner/hosts/claude/reader.ts';
import { CodexReader } from '../../runner/hosts/codex/reader.ts';
import { CopilotReader } from '../../runner/hosts/copilot/reader.ts';
import { createChats, GeminiReader } from '../../runner/hosts/gemini/reader.ts';
import { OpenCodeReader } from '../../runner/hosts/opencode/reader.ts';
import { Reading } from '../../runner/hosts/session/reading.ts';
import { transcriptEventSchema } from '../../runner/schema/transcript.ts';
import { totalTokens } from '../../runner/schema/trial.ts';
import { CLAUDE_CODE, CODEX, COPILOT, GEMINI, OPENCODE_1, OPENCODE_2 } from '../support/hosts.ts';
import { REPLY_COST, reportUsage } from '../support/model.ts';
import { listHarness, locateStreams, THOUGHT } from './streams/cases.ts';

const READERS = [
  { host: CLAUDE_CODE, create: (reading) => new ClaudeReader(reading) },
  { host: OPENCODE_1, create: (reading) => new OpenCodeReader(reading, 1) },
  { host: OPENCODE_2, create: (reading) => new OpenCodeReader(reading, 2) },
  { host: CODEX, create: (reading) => new CodexReader(reading, { byFile: new Map() }) },
  { host: GEMINI, create: (reading) => new GeminiReader(reading, createChats()) },
  { host: COPILOT, create: (reading) => new CopilotReader(reading) },
];

describe.each(READERS)('$host.title, replayed', ({ host, create }) => {
  const streams = JSON.parse(gunzipSync(readFileSync(locateStreams(host))).toString());
  const files = Object.entries(listHarness(host)).map(([path, text]) => ({ path, content: Buffer.from(text) }));

  function replay(name, { limits = {}, change = (records) => records } = {}) {
    const [{ startedAt, ...asked }, ...rest] = streams[name];
    const request = {
      sandbox: '/sandbox',
      harness: { files },
      maxTokens: 10_000,
      ...asked,
      ...limits,
    };
    vi.useFakeTimers({ now: startedAt });
    onTestFinished(() => vi.useRealTimers());
    const reading = new Reading({ ...request, signal: new AbortController().signal }, startedAt);
    const reader = create(reading);
    for (const { at, record } of change(rest.slice(0, -1))) {
      vi.advanceTimersByTime(Math.max(0, at - Date.now()));
      reading.take(reader, record);
    }
    return reading.finish(reader, rest.at(-1).process);
  }

  test('a session gives its answer, its calls and those of its subagent, and each token once', () => {
    const { end, answer, transcript, usage, modelCalls } = replay('works');
    const calls = transcript.events.filter(({ type, name }) => type === 'tool' && name !== 'wait_agent');
    expect([end, answer, transcript.complete]).toEqual([{ status: 'completed' }, 'One defect.', true]);
    expect(calls.map(({ subagent, tool, status }) => [subagent, tool, status])).toEqual(
      expect.arrayContaining([
        [undefined, 'subagent', 'ok'],
        ['helper', 'shell', 'error'],
        [undefined, 'write', 'ok'],
      ]),
    );
    expect(totalTokens(usage)).toBe(200 * (modelCalls + 3));
  });

  test('reasoning is an event before the call that it led to, and no part of the answer', () => {
    const { events } = replay('works').transcript;
    expect(events.filter(({ type }) => type === 'reasoning')).toMatchObject([{ text: THOUGHT }]);
    expect(events.slice(1, 3).map(({ type, tool }) => tool ?? type)).toEqual(['reasoning', 'subagent']);
  });

  test('what the model was given is known, as far as the host tells', () => {
    expect(replay('works').received).toEqual({
      ...(host !== OPENCODE_1 && { instructions: [host.instructions] }),
      ...(host !== GEMINI && { skills: [{ name: 'checklist', description: host !== CODEX }] }),
    });
  });

  test.each([
    ['refuses', { status: 'cut-short', cause: 'refusal' }],
    ['cut-off', { status: 'cut-short', cause: 'output-limit' }],
    ['overflows', { status: 'cut-short', cause: 'context' }],
    ['delegates', { status: 'fault', fault: 'model-unavailable' }],
    ['revoked', { status: 'fault', fault: 'auth', message: expect.stringContaining('This key was revoked.') }],
    ['spent', { status: 'fault', fault: 'usage-limit', message: expect.stringContaining('usage limit') }],
    ['killed', { status: 'fault', fault: 'host' }],
    ['stalls', { status: 'fault', fault: 'provider', message: expect.stringContaining('The model had sent nothing') }],
    ...(host.name === 'opencode' ? [['compacts', { status: 'completed' }]] : []),
    ...(host.can('agent')
      ? [['agentless', { fault: 'harness-not-loaded', message: expect.stringContaining('reviewer') }]]
      : []),
  ])('"%s" ends as %j', (name, end) => {
    expect(replay(name).end).toMatchObject(end);
  });

  test.each([
    [{ maxTokens: 500 }, { status: 'budget-exceeded' }],
    [{ maxTurns: 1 }, { status: 'budget-exceeded', limit: 'turns' }],
    [{ stopAtSkill: true }, { status: 'completed', atSkill: true }],
  ])('%j stops it', (limits, end) => {
    expect(replay('works', { limits }).end).toEqual(end);
  });

  test('cache reads can be left out of the token limit', () => {
    const { usage } = replay('works');
    const limits = { maxTokens: totalTokens(usage) - usage.cacheRead };
    expect(replay('works', { limits }).end.status).toBe('budget-exceeded');
    expect(replay('works', { limits: { ...limits, excludesCacheReads: true } }).end.status).toBe('completed');
  });

  test('a session whose time runs out in the middle of a reply keeps its calls and usage', () => {
    const { end, transcript, usage, cost } = replay('drips');
    expect(end).toEqual({ status: 'timeout' });
    expect(transcript.events.flatMap(({ tool }) => tool ?? [])).toEqual([host.can('read') ? 'read' : 'shell', 'write']);
    // Claude Code also reports the reply that was under way.
    if (host === CLAUDE_CODE) return expect(totalTokens(usage)).toBeGreaterThan(400);
    expect(usage).toEqual(reportUsage(host, 2));
    expect(cost).toEqual(host.can('cost') ? expect.closeTo(2 * REPLY_COST, 7) : undefined);
  });

  test('a slash command that the host lacks is not passed over in silence', () => {
    const { end, warnings } = replay('slash');
    expect([end, ...warnings].map(({ message }) => message).join()).toContain('no-such-command');
  });

  test('with any records missing, the transcript is valid and has no more tokens', async () => {
    const most = totalTokens(replay('works').usage);
    const isSound = (dropped) => {
      const { transcript, usage } = replay('works', { change: (all) => all.filter((_, at) => !dropped.includes(at)) });
      transcriptEventSchema.array().parse(transcript.events);
      expect(usage ? totalTokens(usage) : 0).toBeLessThanOrEqual(most);
    };
    await fc.assert(fc.property(fc.array(fc.nat(streams.works.length), { maxLength: 20 }), isSound), {
      seed: 25,
      numRuns: 30,
    });
  });
});
