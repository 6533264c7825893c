import { readFileSync, truncateSync } from 'node:fs';
import { ignoreFailure } from '../../common/failures.ts';
import { type Fields, fields, number, parseJson, pick, strings } from '../../common/json.ts';
import type { CutShort, Failure } from '../session/faults.ts';
import { cutShort, isOutage, readRequestFailure } from '../session/faults.ts';

const CAUSES = new Map<string, CutShort['cause']>([
  ['length', 'output-limit'],
  ['content_filter', 'refusal'],
]);

/** Takes the outcome of each request out of the file that Gemini CLI's telemetry goes to. */
export function takeRequests(file: string): Fields[] {
  // One indented JSON document follows another.
  const documents = ignoreFailure(() => readFileSync(file, 'utf8'))?.split(/(?<=^\})\n/m) ?? [];
  ignoreFailure(() => truncateSync(file));
  return documents
    .map((text) => fields(parseJson(text), 'attributes'))
    .filter((event) => /^gemini_cli\.api_(response|error)$/.test(String(event['event.name'])))
    .map((event) => pick(event, ['role', 'prompt_id', 'error', 'status_code', 'finish_reasons']));
}

/**
 * How the turn ended, if its requests show that it did not end well: the main agent's last reply was cut short, or a
 * subagent's last request met an outage. Gemini CLI says so nowhere else.
 */
export function findRequestFault(requests: Fields[]): Failure | CutShort | undefined {
  const subagents = requests.filter(({ role }) => role === 'subagent');
  const lasts = new Map(subagents.map((event) => [String(event.prompt_id).split('#')[0], event]));
  const outage = [...lasts.values()]
    .flatMap(({ error: words, status_code: status }) =>
      words ? readRequestFailure(String(words), number(status)) : [],
    )
    .find(isOutage);
  const [reason = ''] = strings(requests.findLast(({ role }) => role === 'main')?.finish_reasons);
  const cause = CAUSES.get(reason);
  return outage ?? (cause && cutShort(cause));
}
