import type { Host } from '../hosts/host.ts';
import { isScripted } from '../hosts/scripted/name.ts';
import { CHECK_TIMEOUT_MS } from '../schema/check.ts';
import type { Harness } from '../schema/files.ts';
import { LIMITS } from '../schema/limits.ts';
import type { Plan, PlannedScenario } from '../schema/plan.ts';
import { SETUP_TIMEOUT_MS } from '../schema/scenario.ts';
import { compareText } from '../schema/text.ts';
import { VERSION } from '../schema/version.ts';
import { Bundle } from '../store/bundle.ts';
import { nameModel } from '../store/derive.ts';
import type { Redactor } from '../store/redact.ts';
import type { Material } from './material.ts';
import type { Settings } from './settings.ts';

const LISTED_FILES = 200;

export type HostFacts = Pick<Host, 'version' | 'model' | 'effort'>;

export function planMeta(settings: Settings, host: HostFacts): Plan['meta'] {
  const { trials, timeoutMs, maxSessions, maxTokens, maxCostUsd, concurrency } = settings;
  const scripted = isScripted(settings.model);
  const requestedModel = scripted ? settings.model : host.model;
  return {
    atlante: `trialbook@${VERSION}`,
    host: settings.host.name,
    ...nameModel(scripted ? 'scripted' : (requestedModel ?? 'unknown')),
    config: {
      ...{ trials, timeoutMs, maxSessions, maxTokens, excludesCacheReads: settings.excludesCacheReads },
      ...{ setupTimeoutMs: SETUP_TIMEOUT_MS, checkTimeoutDefaultMs: CHECK_TIMEOUT_MS, maxCostUsd, concurrency },
    },
    hostVersion: host.version,
    requestedModel,
    effort: host.effort,
    ...(scripted && { scripted }),
    ...(settings.isolate && { isolated: true }),
  };
}

export function planScenario({ scenario, fixture, fingerprints }: Material, timeoutMs: number): PlannedScenario {
  const { description, pack, task, checks, budget } = scenario;
  const files = [...fixture.tree.keys()].sort(compareText).slice(0, LISTED_FILES);
  return {
    ...{ description, pack, task, checks, timeoutMs: budget?.timeoutMs ?? timeoutMs },
    fixture: { files, count: fixture.tree.size },
    fingerprints,
  };
}

/** The harness's entry in the plan, and the files to store beside it. */
export function planHarness(
  harness: Harness,
  redactor: Redactor,
): { entry: Plan['harness']; files: Map<string, Buffer> } {
  const { fingerprint, sourceFingerprint, stale } = harness;
  const bundle = new Bundle('harness', redactor);
  const files = harness.files.map((file) => bundle.addCopy(file, LIMITS.harnessBytes));
  return { entry: { fingerprint, sourceFingerprint, ...(stale && { stale }), files }, files: bundle.files };
}
