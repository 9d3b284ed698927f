import { describe, expect, it } from 'vitest';
import { INT64, STRING, typeName } from '../../src/types/data-type.js';
import { parseSchema, parseType } from '../../src/types/type-names.js';
import { failure } from '../plan/plans.js';

describe('parseType', () => {
  it.each([
    ...'null bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 integer float16 float32 float64'.split(' '),
    ...'string binary uuid date time time(ms) time(ns) decimal(1,0) decimal(38,38) timestamp'.split(' '),
    ...'timestamp(ns) timestamp(us,local) timestamp(ms,America/New_York) timestamp(us,+01:00)'.split(' '),
  ])('is the inverse of typeName for %s', (name) => {
    expect(typeName(parseType(name))).toBe(name);
  });

  it('reads "local" as no zone', () => {
    expect(parseType('timestamp(ms, local)')).toEqual({ kind: 'timestamp', unit: 'ms', zone: null });
  });

  it.each([
    ['strnig', 'Did you mean "string"?'],
    ['double', 'Did you mean "float64"?'],
    ['decimal', 'Write decimal(p,s)'],
    ['decimal(39,2)', '1 to 38'],
    ['decimal(2,3)', 'Write decimal(p,s)'],
    ['timestamp(s)', 'The unit is ms, us or ns'],
    ['constructor', 'No type "constructor"'],
  ])('rejects %s', (name, advice) => {
    expect(() => parseType(name)).toThrow(failure(advice));
  });
});

describe('parseSchema', () => {
  it('keeps the order, and reads ! as not null', () => {
    expect(parseSchema({ id: 'int64!', ['__proto__']: 'string' })).toEqual([
      { name: 'id', type: INT64, nullable: false },
      { name: '__proto__', type: STRING, nullable: true },
    ]);
  });

  it('names the column that is wrong', () => {
    expect(() => parseSchema({ id: 5 })).toThrow(failure('Column "id" of the schema: A type is a name'));
    expect(() => parseSchema({ tags: ['string', 'int32'] })).toThrow(failure('Column "tags" of the schema: A list is'));
    expect(() => parseSchema({ user: { name: 'text' } })).toThrow(failure('field "name": No type "text"'));
    expect(() => parseSchema({ user: {} })).toThrow(failure('A struct needs at least one field'));
  });

  it('rejects what is not a schema', () => {
    expect(() => parseSchema({})).toThrow(failure('at least one column'));
    expect(() => parseSchema(['id'])).toThrow(failure('not an array'));
  });
});
