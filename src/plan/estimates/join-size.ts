// Joins are taken to follow foreign keys: both sides draw their keys from one domain, which is the primary key of the
// smaller table, and a pair of rows matches once in as many times as that has values.
import { type Join, type JoinSide, keepsUnmatched, OTHER_SIDE, putsOutPairs, residualOf } from '../bound/joins.js';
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
/** A column with at least this many values for each row is taken to be its table's key. */
const NEARLY_UNIQUE = 0.9;

interface KeyPair {
  readonly left: ColumnEstimate;
  readonly right: ColumnEstimate;
}

export function estimateJoin(join: Join, left: Estimate, right: Estimate): Estimate {
  const keys = keysOf(join, left, right);
  const domain = domainOfJoin(keys, left, right);
  if (!putsOutPairs(join.type)) {
    const matched = shareFound(keys, 'right', right, domain) * (join.where ? PASSING_WHERE : 1);
    const share = join.type === 'semi' ? matched : join.type === 'anti' ? Math.max(1 - matched, LEAST_UNMATCHED) : 1;
    return scaled(left, share);
  }
  const columns = new Map(left.columns);
  for (const [name, column] of right.columns) columns.set(name, column);
  if (join.type === 'inner') {
    for (const [index, pair] of keys.entries()) {
      const side = pair.left.most < pair.right.most ? 'left' : 'right';
      const key = join.keys[index]![side];
      if (key.op === 'column') columns.set(key.name, { ...pair[side], referrer: pair[OTHER_SIDE[side]] });
    }
  }
  const equal = { rows: (left.rows * right.rows) / domain, known: left.known && right.known, columns };
  const pairs = afterConditions(equal, residualOf(join));
  const kept = [keepsUnmatched(join.type, 'left') ? left.rows : 0, keepsUnmatched(join.type, 'right') ? right.rows : 0];
  return { ...pairs, rows: Math.min(Math.max(pairs.rows, ...kept), Number.MAX_SAFE_INTEGER) };
}

/** The share of one side's rows whose keys the other side has. A side that no filter has thinned is taken to have all. */
export function shareMatched(join: Join, side: JoinSide, sides: Record<JoinSide, Estimate>): number {
  const keys = keysOf(join, sides.left, sides.right);
  const other = OTHER_SIDE[side];
  const kept = Math.min(1, ...keys.map((key) => sides[other].rows / key[other].most));
  return Math.max(shareFound(keys, other, sides[other], domainOfJoin(keys, sides.left, sides.right)), kept);
}

function keysOf({ keys }: Join, left: Estimate, right: Estimate): KeyPair[] {
  return keys.map((key) => ({ left: valuesOf(key.left, left), right: valuesOf(key.right, right) }));
}

/** The share of the domain that one side has. */
function shareFound(keys: readonly KeyPair[], side: JoinSide, { rows }: Estimate, domain: number): number {
  const values = keys.reduce((count, key) => count * (key[side].distinct ?? key[side].most), 1);
  return Math.min(Math.min(rows, values) / domain, 1);
}

function domainOfJoin(keys: readonly KeyPair[], left: Estimate, right: Estimate): number {
  if (keys.length === 1) {
    const key = keys[0]!;
    return domainOf(key) / Math.max(densityOf(key.left, left, key.right), densityOf(key.right, right, key.left));
  }
  // A part of a composite key may be named by the table that an earlier join has looked it up in.
  return domainOfAll(keys.map(({ left, right }) => ({ left: left.referrer ?? left, right: right.referrer ?? right })));
}

/**
 * How much denser a filtered table's rows are within the range of the keys that refer to it than they are overall.
 * Whoever picks one year from a calendar of 200 picks a year that has facts. A filter that keeps far more rows than the
 * range holds, such as one for every December, is taken to be spread evenly.
 */
function densityOf(key: ColumnEstimate, { rows }: Estimate, referrer: ColumnEstimate): number {
  if (!key.range || !referrer.range || (key.distinct ?? key.most) < NEARLY_UNIQUE * key.most) return 1;
  const shared = Math.min(key.range[1], referrer.range[1]) - Math.max(key.range[0], referrer.range[0]);
  if (shared <= 0) return 1;
  const overlap = shared / (key.range[1] - key.range[0]);
  const kept = rows / key.most;
  return kept <= overlap ? 1 / overlap : Math.max(overlap / kept ** 2, 1);
}

/**
 * Keys between the same two tables make one composite key, which has no more values than the table that it identifies
 * has rows. That is the smaller table, unless the larger is stored in the order of a part of the key, as sales are in
 * the order of the tickets that their returns refer to.
 */
function domainOfAll([first, ...others]: readonly KeyPair[]): number {
  if (!first) return 1;
  const isPart = ({ left, right }: KeyPair): boolean =>
    left.table === first.left.table && right.table === first.right.table;
  const parts = [first, ...others.filter(isPart)];
  const domains = parts.map(domainOf);
  const product = domains.reduce((all, domain) => all * domain);
  const larger = first.left.most > first.right.most ? 'left' : 'right';
  const identified = parts.some((part) => part[larger].clustered) ? larger : OTHER_SIDE[larger];
  const composite = Math.max(Math.min(product, first[identified].most), ...domains);
  return composite * domainOfAll(others.filter((key) => !isPart(key)));
}

function domainOf({ left, right }: KeyPair): number {
  const smallerTable = Math.min(left.most, right.most);
  const counted = Math.max(left.distinct ?? smallerTable, right.distinct ?? smallerTable);
  return Math.max(Math.min(counted, smallerTable), counted / MAX_OVERCOUNT, left.groups ?? 1, right.groups ?? 1);
}
