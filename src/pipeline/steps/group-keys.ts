import { invalidPlan } from '../../errors/messages.js';
import { SpillwayError } from '../../errors/spillway-error.js';
import { checkNames, wrongArgument } from '../arguments.js';

export type Sets = readonly (readonly string[])[];

/** A cube of twelve keys. Each set repeats the input, and a few more keys would never finish. */
const MAX_SETS = 4096;

/** The sets of `rollup`: all the keys, and each shorter run of the first ones. */
export function rollupSets(names: readonly unknown[]): Sets {
  const keys = groupKeys('rollup', names);
  return [keys, ...keys.map((_, index) => keys.slice(0, -index - 1))];
}

/** The sets of `cube`: every choice of the keys. */
export function cubeSets(names: readonly unknown[]): Sets {
  const keys = groupKeys('cube', names);
  checkSetCount('cube', 2 ** keys.length);
  return keys.reduceRight<Sets>((sets, key) => sets.flatMap((set) => [[key, ...set], set]), [[]]);
}

/** The sets of `groupingSets`. */
export function listedSets(sets: readonly unknown[]): Sets {
  if (sets.length === 0) throw invalidPlan('groupingSets() needs at least one set. That of the total is [].');
  checkSetCount('groupingSets', sets.length);
  return sets.map((set) => {
    if (!Array.isArray(set)) throw wrongArgument('groupingSets', 'an array of column names for each set', set);
    return checkNames('groupingSets', set);
  });
}

/** The keys of `groupBy`, `rollup` or `cube`. */
export function groupKeys(caller: string, names: readonly unknown[]): string[] {
  if (names.length === 0) throw invalidPlan(`${caller}() needs at least one column. To aggregate all rows, use agg().`);
  return checkNames(caller, names);
}

function checkSetCount(caller: string, count: number): void {
  if (count > MAX_SETS)
    throw new SpillwayError(
      'LIMIT_EXCEEDED',
      `${caller}() would make ${count} sets of keys; the limit is ${MAX_SETS}.`,
    );
}
