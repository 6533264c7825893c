import { clip } from '../../common/text.ts';
import { plural } from '../../common/units.ts';
import type { AuditFinding } from '../../schema/packs/snapshot.ts';

const MOST_DETAILS = 20;

/** What was found against a statement, and what kept it from being tested. */
export interface Objections {
  faults: string[];
  doubts: string[];
}

/** A fault outranks a doubt. A statement holds only with neither. */
export function conclude(
  { faults, doubts }: Objections,
  statements: Record<AuditFinding['status'], string>,
): AuditFinding {
  const status = faults.length > 0 ? 'fails' : doubts.length > 0 ? 'unknown' : 'holds';
  return createFinding(status, statements[status], [...faults, ...doubts]);
}

export function createFinding(status: AuditFinding['status'], statement: string, details: string[] = []): AuditFinding {
  const all = [...new Set(details)];
  const more = all.length > MOST_DETAILS ? [`And ${plural(all.length - MOST_DETAILS, 'other')}.`] : [];
  return { status, statement, details: [...all.slice(0, MOST_DETAILS).map((detail) => clip(detail, 400)), ...more] };
}

export function nameTrial(scenario: string, i: number): string {
  return `${clip(scenario, 100)}, trial ${i}`;
}
