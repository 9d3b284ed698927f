import { coalesce, when } from '../../src/index.js';
import { sqlType } from './duckdb.js';
import { met } from './numbers.js';
import { guarded, resultType, type Term, type Untyped } from './term.js';

/** The result of the first true condition. A result beyond the conditions is for all other rows. */
export function firstTrue(conditions: readonly Term[], results: readonly Term[]): Term {
  let chain = when(conditions[0]!.expression, results[0]!.expression);
  for (let index = 1; index < conditions.length; index++) {
    chain = chain.when(conditions[index]!.expression, results[index]!.expression);
  }
  const otherwise = results[conditions.length];
  const type = resultType(results, coalesce);
  const values = results.map((result) => met(result, type));
  const reaches = (count: number) =>
    ['true', ...conditions.slice(0, count).map(({ sql }) => `(${sql} is not true)`)].join(' and ');
  const tests = values.map((_, index) => conditions[index]?.sql ?? 'true');
  return {
    expression: (otherwise ? chain.otherwise(otherwise.expression) : chain) as Untyped,
    sql: `(case ${values.map(({ sql }, index) => `when ${tests[index]} then ${sql}`).join(' ')} end)::${sqlType(type)}`,
    type,
    failures: [
      ...conditions.flatMap((condition, index) => guarded(condition, reaches(index))),
      ...values.flatMap((value, index) => guarded(value, `${reaches(index)} and ${tests[index]}`)),
    ],
  };
}

export function firstPresent(operands: readonly Term[]): Term {
  const type = resultType(operands, coalesce);
  const values = operands.map((operand) => met(operand, type));
  const reaches = (count: number) =>
    ['true', ...values.slice(0, count).map(({ sql }) => `${sql} is null`)].join(' and ');
  return {
    expression: coalesce(...operands.map(({ expression }) => expression)),
    sql: `coalesce(${values.map(({ sql }) => sql)})::${sqlType(type)}`,
    type,
    failures: values.flatMap((value, index) => guarded(value, reaches(index))),
  };
}
