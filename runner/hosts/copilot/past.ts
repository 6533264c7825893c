import { homedir } from 'node:os';
import { join } from 'node:path';
import { fields, string } from '../../common/json.ts';
import type { PastFormat } from '../past/format.ts';
import { readTime } from '../session/transcript.ts';
import { CopilotReader } from './reader.ts';

const KNOWN = /^((session|user|assistant|tool|system|skill|subagent|permission|hook|model)\.|abort$)/;

export const PAST: PastFormat = {
  locate: () => ({
    folder: join(process.env.COPILOT_HOME || join(homedir(), '.copilot'), 'session-state'),
    patterns: ['*/events.jsonl'],
  }),
  readHeads([first]) {
    if (first?.type !== 'session.start') return [];
    const { sessionId, startTime, context } = fields(first, 'data');
    const { cwd, headCommit } = fields(context);
    return [{ id: String(sessionId), folder: string(cwd), commit: string(headCommit), startedAt: readTime(startTime) }];
  },
  read([{ file }], reading) {
    const reader = new CopilotReader(reading);
    for (const record of reading.readRecords(file)) {
      const { type, timestamp, agentId } = record;
      const data = fields(record, 'data');
      // It logs what it prints, and more.
      reader.readPrinted(record);
      reader.readLogged(record);
      reading.commit ??= string(fields(data, 'context').headCommit);
      if (type === 'user.message' && !agentId && !/^(skill|system)/.test(String(data.source)))
        reading.prompt(string(data.content) ?? '', timestamp);
      else if (type === 'abort') reading.interrupt(timestamp);
      else if (!KNOWN.test(String(type))) reading.skip(type);
    }
  },
};
