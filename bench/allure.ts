import { createHash } from 'node:crypto';
import { readEvidence } from '../runner/store/evidence.ts';
import { readRun } from '../runner/store/runs.ts';
import { writeFiles } from './bench.ts';

/** Writes a stored run's trials into `results` as Allure's test results, each with its review and its patch. */
export function exportToAllure(run: string, results: string): void {
  const { folder, report } = readRun(run);
  const start = Date.parse(report.startedAt ?? '');
  for (const [scenario, { trials }] of Object.entries(report.scenarios)) {
    for (const { i, verdict, durationMs, files, patch } of trials) {
      // Allure would fold results of one name into retries of a single test.
      const name = `${report.runId} ${scenario} ${i}`;
      const uuid = createHash('md5').update(name).digest('hex');
      const [review, diff] = [`${uuid}-attachment.md`, `${uuid}-attachment.diff`];
      writeFiles(results, {
        [review]: String(readEvidence(folder, files?.[0])),
        [diff]: String(readEvidence(folder, patch)),
        [`${uuid}-result.json`]: {
          uuid,
          name,
          fullName: name,
          historyId: uuid,
          start,
          stop: start + durationMs,
          status: verdict === 'pass' ? 'passed' : 'failed',
          labels: [
            { name: 'parentSuite', value: report.runId },
            { name: 'suite', value: scenario },
          ],
          attachments: [
            { name: 'review.md', source: review, type: 'text/markdown' },
            { name: 'changes.patch', source: diff, type: 'text/plain' },
          ],
        },
      });
    }
  }
}
