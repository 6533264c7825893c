import { decodeText, isBinary } from '../../runner/common/text.ts';
import { sha256 } from '../../runner/schema/fingerprint.ts';
import type { HarnessFile } from '../../runner/wording/harness-diff.ts';
import { downloadRoute, type OpenRun, readRunFile } from './run-source.ts';

/** Undefined if the report does not record its harness. `route` leads to a file's text. */
export function readHarness(run: OpenRun): (HarnessFile & { route?: string })[] | undefined {
  return run.report.harness?.files.map((stored) => {
    const { path, executable, state } = stored;
    if (state === 'private') return { path, executable, hash: stored.sha256, private: true };
    const content = readRunFile(run, stored);
    const readable = content && !isBinary(content) && { text: decodeText(content), route: downloadRoute(run, stored) };
    return { path, executable, hash: content && sha256(content), ...readable };
  });
}
