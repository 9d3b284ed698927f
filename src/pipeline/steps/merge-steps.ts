import { invalidPlan } from '../../errors/messages.js';
import { MERGE_CASES, type MergeCase, type MergeClause } from '../../plan/logical/merge.js';
import type { LogicalStep } from '../../plan/logical/plan.js';
import { checkOptions, planOf, wrongArgument } from '../arguments.js';
import { overBothSides, resolveDefinitions, resolveExpression } from '../expression/resolve.js';
import { keyPairs } from './join-steps.js';

/** The step for `merge`. */
export function merge(source: unknown, options: unknown): LogicalStep {
  const right = planOf('merge', source);
  const given = checkOptions('merge', options, ['on', ...MERGE_CASES]);
  const on = keyPairs('merge', given.on);
  if (on.length === 0) throw invalidPlan('merge() needs keys in `on`.');
  const clauses = {
    matched: clausesOf('matched', given.matched),
    notMatched: clausesOf('notMatched', given.notMatched),
    notMatchedBySource: clausesOf('notMatchedBySource', given.notMatchedBySource),
  };
  if (MERGE_CASES.every((kind) => clauses[kind].length === 0)) {
    throw invalidPlan('merge() needs a clause in `matched`, `notMatched` or `notMatchedBySource`.');
  }
  return { op: 'merge', right, on, ...clauses };
}

function clausesOf(kind: MergeCase, list: unknown = []): MergeClause[] {
  if (!Array.isArray(list)) throw wrongArgument('merge', `an array of clauses in \`${kind}\``, list);
  const clauses = list.map((clause: unknown) => clauseOf(kind, clause));
  if (clauses.slice(0, -1).some(({ when }) => !when)) {
    throw invalidPlan(`In merge(), only the last \`${kind}\` clause may lack a \`when\`: no row would get past it.`);
  }
  return clauses;
}

function clauseOf(kind: MergeCase, clause: unknown): MergeClause {
  const inserts = kind === 'notMatched';
  const given = checkOptions('merge', clause, inserts ? ['when', 'insert'] : ['when', 'update', 'delete']);
  const definitions = given.insert ?? given.update;
  if (definitions === undefined ? given.delete !== true : given.delete !== undefined) {
    const wanted = inserts ? '`insert`' : 'either `update` or `delete: true`';
    throw invalidPlan(`In merge(), each \`${kind}\` clause needs ${wanted}.`);
  }
  const withSides = (argument: unknown): unknown => (kind === 'matched' ? overBothSides(argument) : argument);
  return {
    ...(given.when !== undefined && { when: resolveExpression('merge', withSides(given.when)) }),
    ...(definitions !== undefined && { columns: resolveDefinitions('merge', withSides(definitions)) }),
  };
}
