import { readHarness } from '../authoring/rules.ts';
import { listSkills } from '../hosts/agent-files.ts';
import type { Project } from '../project/types.ts';
import type { SessionsReport } from '../schema/sessions.ts';
import { type AuditOptions, auditSessions } from '../sessions/audit.ts';
import { reportSessions } from '../sessions/report.ts';
import { printDiagnostics } from './terminal.ts';

/** The project's rules and skills in the user's own sessions. */
export async function observeSessions(project: Project, options: AuditOptions = {}): Promise<SessionsReport> {
  const audit = await auditSessions(project, options);
  printDiagnostics(audit.warnings);
  const skills = listSkills(await readHarness(project));
  const loaded = new Set(audit.graded.flatMap(({ grade }) => grade.skills));
  // A host knows a skill by its folder's name or by its own.
  return reportSessions(
    audit,
    skills.flatMap(({ names }) => names.find((name) => loaded.has(name)) ?? names.slice(0, 1)),
  );
}
