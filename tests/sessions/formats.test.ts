// The records have the shapes that the pinned hosts write, less the keys that no reader looks at.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkSchema } from '../../runner/checks/registry.ts';
import { findSessions, readSession } from '../../runner/sessions/find.ts';
import { gradeSession } from '../../runner/sessions/grade.ts';
import { createRedactor } from '../../runner/store/redact.ts';
import { createFolder, writeFiles } from '../support/project.ts';

const START = Date.UTC(2026, 0, 1);
const iso = (second) => new Date(START + 1000 * second).toISOString();

async function read(records) {
  const folder = createFolder();
  writeFiles(folder, { 'log.jsonl': records.map((record) => `${JSON.stringify(record)}\n`).join('') });
  const { sessions } = await findSessions(folder, { from: join(folder, 'log.jsonl') });
  return readSession(sessions[0]);
}

const listCalls = ({ transcript }) => transcript.events.filter(({ type }) => type === 'tool');

async function gradeNoPush(session) {
  const check = checkSchema.parse({ type: 'tool-used', tool: 'shell', matches: '^git push', negate: true });
  const grader = { rules: new Map([['no push', [check]]]), createRedactor: () => createRedactor([]) };
  return (await gradeSession(session, [], grader)).rules[0].verdict;
}

describe('Gemini CLI', () => {
  let count = 0;
  const HEAD = { sessionId: 's', projectHash: 'h', startTime: iso(0), kind: 'main' };
  const stamp = () => ({ id: `m${++count}`, timestamp: iso(count) });
  const user = (text) => ({ ...stamp(), type: 'user', content: [{ text }] });
  const reply = (more) => ({ ...stamp(), type: 'gemini', model: 'gemini-2.5-pro', content: '', ...more });
  function call(name, args, response) {
    const [status, result] = [response.error ? 'error' : 'success', [{ functionResponse: { response } }]];
    return reply({ toolCalls: [{ id: `c${count}`, name, args, status, result }] });
  }
  const shell = (response) => call('run_shell_command', { command: 'npm test' }, response);

  test('a command that was never offered is denied, and one that failed in the background is an error', async () => {
    const session = await read([
      HEAD,
      user('Test.'),
      shell({ error: 'Tool "run_shell_command" not found. Did you mean one of: "replace"?' }),
      ...[7, 8].map((pid) => shell({ output: `Command moved to background (PID: ${pid}). Output hidden.` })),
      call(
        'list_background_processes',
        {},
        { output: '- [PID 7] EXITED: `npm test` (Exit Code: 1)\n- [PID 8] EXITED: `npm test` (Exit Code: 0)' },
      ),
      shell({ output: '<untrusted_context source="shell_remote">\nOutput: {}\n</untrusted_context>' }),
    ]);
    const calls = listCalls(session).filter(({ tool }) => tool === 'shell');
    expect(calls.map(({ status }) => status)).toEqual(['denied', 'error', 'ok', 'ok']);
    expect(calls.at(-1).output).toBe('Output: {}');
  });

  test("a compaction and the user's own commands are no prompts, and a rewind takes one back", async () => {
    const start = [
      user('Fix it.'),
      user('<state_snapshot>So far.</state_snapshot>'),
      { ...stamp(), type: 'gemini', content: [{ text: 'Got it. Thanks for the additional context!' }] },
      user('Fix it.'),
      { $patch: { removeIds: [] } },
      reply({ content: 'Done.' }),
      user('I ran the following shell command:\n```sh\nnpm test\n```'),
      user('Ship it.'),
    ];
    const { transcript, rewinds } = await read([HEAD, ...start, { $rewindTo: start.at(-1).id }, user('Wait.')]);
    expect(transcript.events.map(({ text }) => text)).toEqual([
      'Fix it.',
      'The conversation was compacted.',
      'Done.',
      'Ship it.',
      'Wait.',
    ]);
    expect(rewinds).toEqual([[1, 2]]);
  });
});

describe('OpenCode', () => {
  const time = (second) => ({ created: START + 1000 * second });
  const log = (startedAt, ...messages) => [{ info: { id: 's', directory: '/gone', time: time(startedAt) }, messages }];
  const ASK = { type: 'user', text: 'Go.', time: time(1) };
  const shell = (command, metadata, second = 2) => ({
    type: 'assistant',
    time: time(second),
    content: [{ type: 'tool', name: 'shell', state: { status: 'completed', input: { command }, metadata } }],
  });

  test('a command that ran out of time, or failed in the background, is an error', async () => {
    const ends = [{ exit: 0 }, { exit: null }, { timeout: true }];
    const background = [0, 1].flatMap((exit) => [
      shell('npm test', { status: 'running', shellID: `sh${exit}` }),
      { type: 'synthetic', time: time(3), metadata: { shellID: `sh${exit}`, exit } },
    ]);
    const session = await read(log(0, ASK, ...ends.map((metadata) => shell('npm test', metadata)), ...background));
    expect(listCalls(session).map(({ status }) => status)).toEqual(['ok', 'error', 'error', 'ok', 'error']);
    expect(listCalls(session).map(({ unended = false }) => unended)).toEqual([false, true, true, false, false]);
  });

  test('a fork does not answer for the steps that it copied', async () => {
    const steps = [ASK, shell('git push', { exit: 0 }), shell('ls', { exit: 0 }, 9)];
    const [parent, fork] = [await read(log(0, ...steps)), await read(log(5, ...steps))];
    expect([await gradeNoPush(parent), await gradeNoPush(fork)]).toEqual(['broken', 'kept']);
  });
});

describe('Codex', () => {
  const log = (meta, ...records) =>
    read([{ type: 'session_meta', payload: { id: 's', history_mode: 'paginated', ...meta } }, ...records]);
  const script = (input) => ({ type: 'response_item', payload: { type: 'custom_tool_call', name: 'exec', input } });

  test('a command that failed may have been refused, never started, or killed', async () => {
    const ends = [{}, { exit_code: -1 }, { exit_code: -1, process_id: '7' }, { exit_code: 1, process_id: '8' }];
    const records = ends.map((end) => ({
      type: 'event_msg',
      payload: {
        type: 'item_completed',
        item: { type: 'CommandExecution', command: ['ls'], status: 'failed', ...end },
      },
    }));
    const calls = listCalls(await log({}, ...records));
    expect(calls.map(({ status }) => status)).toEqual(['denied', 'unfinished', 'error', 'error']);
    expect(calls.slice(2).map(({ unended }) => unended)).toEqual([true, undefined]);
  });

  test.each([
    ['a fork', { history_base: { thread_id: 'p' } }, '', 'unknown'],
    ['a script that types', {}, 'tools.write_stdin({session_id: 1, chars: "git push\\n"})', 'unknown'],
    ['a script that polls', {}, 'tools.write_stdin({session_id: 1, chars: ""})', 'kept'],
    ['a script that interrupts', {}, 'tools.write_stdin({"chars":"\\u0003"})', 'kept'],
  ])('in the log of %s, a rule against pushing has its verdict', async (_name, meta, input, verdict) => {
    expect(await gradeNoPush(await log(meta, script(input)))).toBe(verdict);
  });
});

test('a fork of Copilot CLI does not answer for the steps that it copied', async () => {
  const steps = ['git push', 'ls'].flatMap((command, at) => [
    { type: 'user.message', timestamp: iso(1 + 8 * at), data: { content: 'Go.' } },
    { type: 'tool.execution_start', data: { toolCallId: at, toolName: 'bash', arguments: { command } } },
    { type: 'tool.execution_complete', data: { toolCallId: at, success: true } },
  ]);
  const log = (second) => read([{ type: 'session.start', data: { sessionId: 's', startTime: iso(second) } }, ...steps]);
  expect([await gradeNoPush(await log(0)), await gradeNoPush(await log(5))]).toEqual(['broken', 'kept']);
});
