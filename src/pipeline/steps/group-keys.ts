import { invalidPlan, isPlainObject } from '../../errors/messages.js';
import { quote, SpillwayError } from '../../errors/spillway-error.js';
import type { NamedExpression } from '../../plan/logical/plan.js';
import { checkNames, wrongArgument } from '../arguments.js';
import { Expression } from '../expression/expression.js';
import { resolveDefinitions } from '../expression/resolve.js';

export type Sets = readonly (readonly string[])[];

/** The names of all the keys of a grouping, and the definitions of those that are computed. */
export interface GroupKeys {
  readonly keys: readonly string[];
  readonly computed: readonly NamedExpression[];
}

/** A cube of twelve keys. Each set repeats the input, and a few more keys would never finish. */
const MAX_SETS = 4096;

/** The sets of `rollup`: all the keys, and each shorter run of the first ones. */
export function rollupSets({ keys }: GroupKeys): Sets {
  return [keys, ...keys.map((_, index) => keys.slice(0, -index - 1))];
}

/** The sets of `cube`: every choice of the keys. */
export function cubeSets({ keys }: GroupKeys): Sets {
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
export function groupKeys(caller: string, args: readonly unknown[]): GroupKeys {
  const computed: NamedExpression[] = [];
  const names = args.flatMap((argument) => {
    if (!definesKeys(argument)) return [argument];
    if (argument instanceof Expression)
      throw invalidPlan(`${caller}() needs a name for each expression, as in { month: … }.`);
    refuseBareText(caller, argument);
    const definitions = resolveDefinitions(caller, argument);
    computed.push(...definitions);
    return definitions.map(({ name }) => name);
  });
  if (names.length === 0) throw invalidPlan(`${caller}() needs at least one column. To aggregate all rows, use agg().`);
  return { keys: checkNames(caller, names), computed };
}

/** Beside the names of columns, text looks like one more, but would put all rows into one group. */
function refuseBareText(caller: string, keys: unknown): void {
  const [name, text] = Object.entries(Object(keys)).find(([, key]) => typeof key === 'string') ?? [];
  if (name === undefined) return;
  const shown = quote(String(text));
  throw invalidPlan(
    `The key ${quote(name)} of ${caller}() is plain text. Write col(${shown}) for that column, or lit(${shown}) for the text itself.`,
  );
}

/** Whether an argument is meant as computed keys. A bare expression counts, so that the error asks for its name. */
export function definesKeys(argument: unknown): boolean {
  return typeof argument === 'function' || isPlainObject(argument) || argument instanceof Expression;
}

function checkSetCount(caller: string, count: number): void {
  if (count > MAX_SETS)
    throw new SpillwayError(
      'LIMIT_EXCEEDED',
      `${caller}() would make ${count} sets of keys; the limit is ${MAX_SETS}.`,
    );
}
