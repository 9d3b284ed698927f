import { expect, it } from 'vitest';
import { canCast, castCanFail } from '../../src/types/casts.js';
import { parseType } from '../../src/types/type-names.js';

it.each([
  ['null', 'uuid', 'safe'],
  ['bool', 'decimal(1,0)', 'safe'],
  ['bool', 'decimal(2,2)', 'may fail'],
  ['float64', 'bool', 'safe'],
  ['int32', 'integer', 'safe'],
  ['int64', 'integer', 'may fail'],
  ['int8', 'uint64', 'may fail'],
  ['int32', 'decimal(12,2)', 'safe'],
  ['int32', 'decimal(11,2)', 'may fail'],
  ['decimal(4,2)', 'decimal(4,1)', 'safe'],
  ['decimal(4,2)', 'decimal(3,1)', 'may fail'],
  ['decimal(38,0)', 'float32', 'safe'],
  ['float64', 'float32', 'may fail'],
  ['float32', 'int64', 'may fail'],
  ['date', 'timestamp(ms)', 'safe'],
  ['date', 'timestamp(ns)', 'may fail'],
  ['timestamp', 'date', 'safe'],
  ['timestamp', 'timestamp(ns)', 'may fail'],
  ['timestamp', 'time', 'safe'],
  ['time(ms)', 'time(ns)', 'safe'],
  ['date', 'string', 'safe'],
  ['string', 'date', 'may fail'],
  ['binary', 'string', 'may fail'],
  ['uuid', 'binary', 'safe'],
  ['binary', 'uuid', 'may fail'],
  ['date', 'int32', 'refused'],
  ['time', 'timestamp', 'refused'],
  ['date', 'time', 'refused'],
  ['string', 'null', 'refused'],
])('%s to %s: %s', (fromName, toName, verdict) => {
  const [from, to] = [parseType(fromName), parseType(toName)];
  expect(canCast(from, to) ? (castCanFail(from, to) ? 'may fail' : 'safe') : 'refused').toBe(verdict);
});
