// Joins are taken to follow foreign keys: both sides draw their keys from one domain, which is the primary key of the
// smaller table, and a pair of rows matches once in as many times as that has values.
import { type Join, keepsUnmatched, putsOutPairs, residualOf } from '../bound/joins.js';
import { type ColumnEstimate, type Estimate, scaled, valuesOf } from './estimate.js';
import { afterConditions } from './selectivity.js';

/**
 * A count taken from a range of integers is too high where they have gaps, but seldom by more than this. A table with
 * still fewer rows is not what the key refers to: it lists some of the key's values.
 */
const MAX_OVERCOUNT = 8;
/** Whoever asks for rows without a match expects some, though foreign keys say that there are none. */
const LEAST_UNMATCHED = 0.2;
/** Of the rows whose key is found, the share for which some pair also passes `where`. */
const PASSING_WHERE = 0.5;

interface KeyPair {
  readonly left: ColumnEstimate;
  readonly right: ColumnEstimate;
}

export function estimateJoin(join: Join, left: Estimate, right: Estimate): Estimate {
  const keys = join.keys.map((key) => ({ left: valuesOf(key.left, left), right: valuesOf(key.right, right) }));
  const domain = domainOfAll(keys);
  if (!putsOutPairs(join.type)) {
    const onRight = keys.reduce((count, key) => count * (key.right.distinct ?? key.right.most), 1);
    const matched = Math.min(Math.min(right.rows, onRight) / domain, 1) * (join.where ? PASSING_WHERE : 1);
    const share = join.type === 'semi' ? matched : join.type === 'anti' ? Math.max(1 - matched, LEAST_UNMATCHED) : 1;
    return scaled(left, share);
  }
  const columns = new Map([...left.columns, ...right.columns]);
  const equal = { rows: (left.rows * right.rows) / domain, known: left.known && right.known, columns };
  const pairs = afterConditions(equal, residualOf(join));
  const kept = [keepsUnmatched(join.type, 'left') ? left.rows : 0, keepsUnmatched(join.type, 'right') ? right.rows : 0];
  return { ...pairs, rows: Math.min(Math.max(pairs.rows, ...kept), Number.MAX_SAFE_INTEGER) };
}

/** Keys between the same two tables make one composite key, which has no more values than the smaller has rows. */
function domainOfAll([first, ...others]: readonly KeyPair[]): number {
  if (!first) return 1;
  const isPart = ({ left, right }: KeyPair): boolean =>
    left.table === first.left.table && right.table === first.right.table;
  const domains = [first, ...others.filter(isPart)].map(domainOf);
  const product = domains.reduce((all, domain) => all * domain);
  const composite = Math.max(Math.min(product, first.left.most, first.right.most), ...domains);
  return composite * domainOfAll(others.filter((key) => !isPart(key)));
}

function domainOf({ left, right }: KeyPair): number {
  const smallerTable = Math.min(left.most, right.most);
  const counted = Math.max(left.distinct ?? smallerTable, right.distinct ?? smallerTable);
  return Math.max(Math.min(counted, smallerTable), counted / MAX_OVERCOUNT, left.groups ?? 1, right.groups ?? 1);
}
