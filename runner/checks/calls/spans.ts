import type { ToolCheck } from './check.ts';
import { compareHits, type Hit } from './find.ts';

/** A part of a session in which a check counts calls. An end that is absent is the session's own. */
export interface Span {
  after?: Hit;
  before?: Hit;
}

/** One span, or one for each call that a `"which": "each"` names. `earlier` and `later` fit `after` and `before`. */
export function listSpans(check: ToolCheck, earlier: Hit[], later: Hit[]): Span[] {
  const pickAfter = (hits: Hit[]): Hit | undefined => hits.at(check.after?.which === 'first' ? 0 : -1);
  const pickBefore = (hits: Hit[]): Hit | undefined => hits.at(check.before?.which === 'last' ? -1 : 0);
  const leadTo = (before: Hit): Span => ({
    after: pickAfter(earlier.filter((hit) => compareHits(hit, before) < 0)),
    before,
  });
  if (check.before?.which === 'each')
    return later.map((before, at) => (check.after ? leadTo(before) : { after: later[at - 1], before }));
  if (check.after?.which === 'each') {
    const anchors = earlier.filter((hit, at) => at === 0 || compareHits(hit, earlier[at - 1] as Hit) !== 0);
    return anchors.map((after, at) => ({
      after,
      before: check.before ? pickBefore(later.filter((hit) => compareHits(hit, after) > 0)) : anchors[at + 1],
    }));
  }
  const before = pickBefore(later);
  return [before && check.before?.which === 'last' ? leadTo(before) : { after: pickAfter(earlier), before }];
}
