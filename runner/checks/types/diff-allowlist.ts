import { z } from 'zod';
import { matchesGlob } from '../../common/glob.ts';
import { sandboxPathSchema } from '../../common/path-schema.ts';
import { formatList } from '../../common/units.ts';
import { findPathTypo } from '../../document/typos.ts';
import type { Evidence } from '../../schema/check-result.ts';
import { type CheckContext, type Finding, LISTED, passIf } from '../context.ts';
import type { Mistake } from '../definition.ts';
import { defineCheck } from '../definition.ts';
import { findGlobMistake } from '../globs.ts';
import { common } from '../keys.ts';

const schema = z.strictObject({
  type: z.literal('diff-allowlist'),
  ...common,
  allow: z.array(sandboxPathSchema).describe('Paths or globs (*, ** and ?) that may change; [] allows no change'),
  includeIgnored: z.boolean().optional().describe("Also count the paths that the fixture's ignore rules cover"),
});

export const diffAllowlist = defineCheck({
  schema,
  needs: ({ allow, includeIgnored }) => ({ allowed: allow, compared: includeIgnored ? ['.'] : [] }),
  grade,
  describe({ allow, includeIgnored }) {
    const rule = allow.length === 0 ? 'nothing changes' : `only ${formatList(allow)} may change`;
    return includeIgnored ? `${rule}, ignored files included` : rule;
  },
  explain: describeAllowlist,
  advice:
    "Look at the diff to see what else the agent edited or created. If it is a cache, add it to the fixture's .gitignore.",
  listUnwanted: ({ unexpected = [] }) => unexpected,
  findTypos: ({ allow }) => allow.map((glob, index) => [['allow', index], findPathTypo(glob)]),
  findMistakes: ({ allow }, { files }) =>
    allow.flatMap((glob, index) => {
      const mistake = findAllowMistake(glob, allow, files);
      return mistake ? { ...mistake, keys: ['allow', index] } : [];
    }),
});

function grade({ allow, includeIgnored }: z.output<typeof schema>, { frozen }: CheckContext): Finding {
  const changed = [...frozen.changes, ...(includeIgnored ? frozen.ignoredChanges : [])].map(({ path }) => path);
  const unexpected = changed.filter((path) => !allow.some((glob) => matchesGlob(glob, path)));
  return {
    verdict: passIf(unexpected.length === 0),
    evidence: {
      allow,
      unexpected: unexpected.slice(0, LISTED),
      ...(unexpected.length > LISTED && { unexpectedCount: unexpected.length }),
      changed: changed.slice(0, LISTED),
      ...(changed.length > LISTED && { changedCount: changed.length }),
    },
  };
}

function describeAllowlist(evidence: Evidence, passed: boolean): string {
  const { changed = [], changedCount, unexpected = [], unexpectedCount } = evidence;
  if (passed) return changed.length === 0 ? 'nothing changed' : `only ${formatList(changed, 3, changedCount)} changed`;
  return `${formatList(unexpected, 3, unexpectedCount)} changed outside the allowlist`;
}

function findAllowMistake(path: string, allow: string[], files: string[]): Omit<Mistake, 'keys'> | undefined {
  if (!allow.includes(`${path}/**`) && files.some((file) => file.startsWith(`${path}/`))) {
    const message = `"${path}" is a folder, and listing it does not allow changes to the files in it.`;
    return { code: 'folder-in-allow', message, next: `Write "${path}/**".` };
  }
  return findGlobMistake(path, files);
}
