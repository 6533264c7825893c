import { warning } from '../../../common/diagnostic.ts';
import { findIsolationObstacle } from '../../../machine/machine.ts';
import { type AuditOptions, auditPack, previewAudit } from '../../../packs/audit.ts';
import { nameTrial } from '../../../packs/findings/finding.ts';
import { findSnapshot } from '../../../packs/restore.ts';
import { loadProject } from '../../../project/load.ts';
import type { Project } from '../../../project/types.ts';
import { hasReport } from '../../../schema/packs/snapshot.ts';
import { AUDIT_SCOPE, showCommand } from '../../../schema/packs/words.ts';
import { packsFolder } from '../../../store/layout.ts';
import { readRun } from '../../../store/runs.ts';
import { sweepProject } from '../../../store/sweep.ts';
import { VERDICT_WORDS } from '../../../wording/verdicts.ts';
import { confirm } from '../../confirm.ts';
import { whileReading } from '../../locks.ts';
import { printJudgePreview } from '../../output/estimate.ts';
import { withSignals } from '../../signals.ts';
import { formatTable, inform, print, printDiagnostics, printJson, styled } from '../../terminal.ts';
import { formatFindings, formatSelfReported } from './output.ts';

interface Flags {
  json?: boolean;
  dryRun?: boolean;
  maxCost?: number;
}

/** Exits 0 only when the report is reproduced. */
export async function run(reference: string, flags: Flags): Promise<number> {
  const project = await loadProject();
  sweepProject(project);
  return whileReading([packsFolder(project.content)], () => audit(project, reference, flags));
}

async function audit(project: Project, reference: string, flags: Flags): Promise<number> {
  const stored = findSnapshot(project.content, reference);
  const { name, version, scenarios } = stored.snapshot;
  if (flags.dryRun) {
    const preview = await previewAudit(project, stored, flags.maxCost);
    showPlan(scenarios, await findIsolationObstacle());
    return printJudgePreview(preview, flags.json);
  }
  const hasCommands = hasReport(stored.snapshot) && scenarios.some(({ commands }) => commands.length > 0);
  const obstacle = hasCommands && process.stdin.isTTY && process.stderr.isTTY && (await findIsolationObstacle());
  if (obstacle) {
    showPlan(scenarios, obstacle);
    if (!(await confirm('Run them without isolation?'))) {
      inform('Nothing was run.');
      return 1;
    }
  }
  const onPlan = obstacle ? () => {} : showPlan;
  return withSignals(async (signal) => {
    const { reproduced, isolated, replayed, trials } = await auditPack(project, stored, {
      signal,
      maxCost: flags.maxCost,
      onPlan,
      onTrial,
      onWarnings: printDiagnostics,
    });
    const findings = { ...stored.findings, reproduced };
    const { report } = readRun(stored.folder);
    if (flags.json) {
      printJson({ name, version, scripted: report.meta.scripted ?? false, isolated, replayed, trials, findings });
    } else {
      const heading = styled('bold', `${name}@${version}`);
      print('', heading, ...formatSelfReported(report), ...formatFindings(findings), '', AUDIT_SCOPE);
    }
    return reproduced.status === 'holds' ? 0 : 1;
  });
}

const showPlan: AuditOptions['onPlan'] = (scenarios, obstacle) => {
  const rows = scenarios.flatMap(({ name, commands }) =>
    commands.map(({ role, argv }) => ['', name, role, showCommand(argv)]),
  );
  if (rows.length === 0) return inform("This audit runs none of the pack's commands.");
  inform(
    `This audit runs these commands of the pack${obstacle ? '' : ', isolated with bubblewrap'}:`,
    ...formatTable(rows),
  );
  if (!obstacle) return;
  inform(styled('red', "THE PACK'S COMMANDS ARE NOT ISOLATED."));
  const message = `They can read, change and send any file that you can: ${obstacle.cause}`;
  printDiagnostics([warning('not-isolated', message, { next: obstacle.next })]);
};

const onTrial: AuditOptions['onTrial'] = ({ scenario, i, verdict, outcome, reason }) => {
  const words = { same: `${VERDICT_WORDS[verdict]}, as reported`, differs: reason, skipped: `not replayed: ${reason}` };
  const styles = { same: 'dim', differs: 'red', skipped: 'yellow' } as const;
  inform([`${nameTrial(scenario, i)}: `, styled(styles[outcome], words[outcome] ?? '')]);
};
