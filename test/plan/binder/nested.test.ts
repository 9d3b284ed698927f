import { describe, expect, it } from 'vitest';
import { coalesce, col, count, when } from '../../../src/index.js';
import { bindExpression } from '../../../src/plan/binder/expressions/bind-expression.js';
import { rowScope } from '../../../src/plan/binder/expressions/scope.js';
import { formatExpression } from '../../../src/plan/bound/expressions.js';
import { scanFields } from '../../../src/plan/bound/scan-fields.js';
import type { LogicalExpression, LogicalStep } from '../../../src/plan/logical/plan.js';
import { commonType } from '../../../src/types/common-type.js';
import { type DataType, typeName } from '../../../src/types/data-type.js';
import { parseSchema, parseType } from '../../../src/types/type-names.js';
import { widen } from '../../../src/types/widening.js';
import { bindSteps, failure, outline, steps } from '../plans.js';
import { optimize } from '../tables.js';

const SCHEMA = parseSchema({
  id: 'int32!',
  user: { name: 'string', age: 'int32!', home: { city: 'string', zip: 'int32' } },
  lines: [{ sku: 'string', qty: 'int32', gift: 'bool' }],
  named: 'map<string, struct<label: string, rank: int32>>',
  strict: ['int32!'],
  loose: ['int32'],
  ratios: ['float64'],
  v: 'variant',
  boxed: { v: 'variant' },
  wait: 'interval',
});
const [user, lines, v] = [col('user'), col('lines'), col('v')];

const bound = ({ node }: { node: LogicalExpression }) => bindExpression(node, rowScope(SCHEMA));
const typeOf = (description: unknown) => parseSchema({ column: description })[0]!.type;

describe('names of nested types', () => {
  it.each([
    'variant',
    'interval',
    'list<list<decimal(12,2)>>',
    'map<decimal(3,1), list<timestamp(ns,local)>>',
    'struct<a: int32, "b, <c>: \\"": map<string, struct<d: variant>>>',
  ])('%s reads back', (name) => {
    expect(typeName(parseType(name))).toBe(name);
  });

  it.each(['list<>', 'list<int32', 'list<int32, int32>', 'map<string>', 'struct<int32>', 'struct<a: bool, a: bool>'])(
    '%s is refused',
    (name) => {
      expect(() => parseType(name)).toThrow(failure('No type'));
    },
  );

  it('refuses a schema that contains itself', () => {
    const endless: unknown[] = [];
    endless.push(endless);
    expect(() => parseSchema({ endless })).toThrow(failure('nested more than 100 deep'));
  });
});

describe('where two types meet', () => {
  it('widens structs by name, at any depth', () => {
    const left = typeOf([{ a: 'int8!', b: 'string!', c: 'bool!' }]);
    const right = typeOf([{ d: 'date!', c: 'bool', a: 'int64!' }]);
    expect(widen(left, right)).toEqual(typeOf([{ a: 'int64!', b: 'string', c: 'bool', d: 'date' }]));
    expect(widen(typeOf('map<int8, float32>'), typeOf('map<int32, null>'))).toEqual(typeOf('map<int32, float32>'));
    expect(widen(typeOf({ a: 'string' }), typeOf({ a: 'int32' }))).toBeUndefined();
    expect(widen(typeOf(['string']), typeOf('string'))).toBeUndefined();
  });

  it.each([widen, commonType])('lets null in where either does, and keeps only agreed annotations', (meet) => {
    expect(meet(typeOf(['int32!']), typeOf(['int32']))).toEqual(typeOf(['int32']));
    const json: DataType = { kind: 'string', annotation: 'json' };
    const shape: DataType = { kind: 'binary', annotation: 'geometry', crs: 'srid:5070' };
    expect(meet(json, { ...json })).toEqual(json);
    expect(meet(json, typeOf('string'))).toEqual(typeOf('string'));
    expect(meet(shape, { kind: 'binary', annotation: 'geometry' })).toEqual(typeOf('binary'));
  });

  it('gives a choice the nulls of all its results', () => {
    expect(bound(coalesce(col('strict'), col('loose'))).type).toEqual(typeOf(['int32']));
    expect(bound(when(true, col('strict')).otherwise(col('loose'))).type).toEqual(typeOf(['int32']));
  });
});

describe('binding', () => {
  it.each([
    [user.field('home').field('zip').gt(1), 'user.home.zip > 1'],
    [lines.get(col('id').add(1)).field('sku'), 'lines[TRY_CAST(id + 1 AS int32)].sku'],
    [v.get('a').get(0).size(), 'size(v.a[0])'],
    [v.field('a').gt(5), 'TRY_CAST(v.a AS float64) > 5'],
    [col('id').cast('string').eq(v), 'CAST(id AS string) = TRY_CAST(v AS string)'],
    [lines.isIn([null]), 'NULL'],
  ])('spells out conversions', (expression, text) => {
    expect(formatExpression(bound(expression))).toBe(text);
  });

  it('knows that a required field is null where its struct is', () => {
    expect(bound(user.field('age')).nullable).toBe(true);
  });

  it.each([
    [user.field('nmae'), 'Did you mean "name"?'],
    [lines.field('sku'), 'Pick an item with .get(index).'],
    [user.get('name'), 'Pick a field with .field(name).'],
    [col('id').size(), 'size() needs a list, a map or a variant'],
    [lines.get(0.5), 'a whole number as the index'],
    [col('named').get(1), 'a key that suits named'],
    [v.get(user.field('name')), 'a whole number or plain text'],
    [v.eq(v), 'variants have no common type'],
    [col('boxed').eq(col('boxed')), 'variants have no common type'],
    [col('wait').lt(col('wait')), 'a month has no fixed number of days'],
    [lines.eq(1), 'No plain value is of type list'],
    [coalesce(col('id'), v), "Convert v with .cast('int32')"],
    [coalesce(user, user.field('home')), 'cannot mix'],
    [user.cast('struct<name: string>'), 'Cannot cast'],
    [user.field('name').cast('list<string>'), 'Cannot cast'],
    [col('id').cast('variant'), 'Cannot cast'],
  ])('names a mistake', (expression, words) => {
    expect(() => bound(expression)).toThrow(failure(words));
  });

  it.each([
    [steps.sort(['wait']), 'sort() cannot order'],
    [steps.sort(['v']), 'sort() cannot compare'],
    [steps.aggregate(['boxed'], {}), 'groupBy() cannot compare'],
    [steps.aggregate([], { longest: col('wait').max() }), 'max() cannot order'],
  ])('refuses keys without an order or an equality', async (step, words) => {
    await expect(bindSteps([step], SCHEMA)).rejects.toEqual(failure(words));
  });
});

describe('narrowing', () => {
  const select = (value: unknown) => steps.select([{ value }]);
  const WHOLE_USER = 'user.name, user.age, user.home.city, user.home.zip';

  it.each<[string, LogicalStep[], string]>([
    ['a whole column', [steps.select(['user'])], WHOLE_USER],
    ['a field', [select(user.field('home'))], 'user.home.city, user.home.zip'],
    ['through projections', [select(user.field('home')), select(col('value').field('zip'))], 'user.home.zip'],
    ['under a list', [select(lines.get(user.field('age')).field('qty'))], 'user.age, lines[].qty'],
    ['under a map', [select(col('named').get('a').field('rank'))], 'named[key], named[value].rank'],
    ['a size', [select(lines.size())], 'lines[].gift'],
    ['a null test', [select(user.isNull())], 'user.age'],
    ['a null test beside a field', [select(user.isNull().or(user.field('name').eq('a')))], 'user.name'],
    ['a sort', [steps.sort([user.field('age')]), select(user.field('name'))], 'user.name, user.age'],
    ['aggregates', [steps.aggregate([], { a: lines.count(), b: user.field('age').sum() })], 'user.age, lines[].gift'],
    ['a group key', [steps.aggregate(['user'], { rows: count() }), select(user.field('age'))], WHOLE_USER],
    ['a comparison', [select(user.eq(user))], WHOLE_USER],
    ['a variant', [select(v.field('a').field('b').eq(1).and(v.field('c').get(0).field('d').isNull()))], 'v.a.b, v.c'],
    ['a path and its start', [select(v.field('a').field('b').eq(v.field('a').size()))], 'v.a'],
    ['a counted path', [steps.aggregate([], { a: v.field('a').count(), b: v.field('a').field('b').count() })], 'v.a'],
  ])('%s', async (_, chain, leaves) => {
    expect(outline(optimize(await bindSteps(chain, SCHEMA)))).toContain(`columns: ${leaves}`);
  });

  it('narrows a column that only a filter uses', async () => {
    const plan = optimize(await bindSteps([steps.filter(user.field('age').gt(1)), steps.select(['id'])], SCHEMA));
    const fields = plan.op === 'scan' ? scanFields(plan, SCHEMA) : [];
    expect(fields).toEqual(parseSchema({ id: 'int32!', user: { age: 'int32!' } }));
  });

  it('keeps a filter above a grouping by floats in a list', async () => {
    const chain = [steps.aggregate(['ratios'], {}), steps.filter(col('ratios').cast('string').eq('[-0]'))];
    expect(outline(optimize(await bindSteps(chain, SCHEMA)))[0]).toMatch(/^Filter/);
  });
});
