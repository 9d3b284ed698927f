// The values of a Delta table's partition columns, which its log has as text.
import { quote } from '../../errors/spillway-error.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import { fromOrdered } from '../../plan/statistics/pruning.js';
import { TICKS_PER_SECOND, typeName } from '../../types/data-type.js';
import type { Offsets } from '../../types/time-zones.js';
import { asObject, damaged, type JsonObject, memberOf } from '../lakehouse/shapes.js';
import { placeText } from '../store/hive.js';
import type { DeltaField } from './metadata.js';

/** So many texts of a column are remembered with their values. */
const MOST_REMEMBERED = 4096;
const HAS_ZONE = /:.*(?:Z|[+-][\d:]+)$/;
/** delta-rs escapes bytes once more than JSON undoes. */
const ESCAPED_BYTES = /^(?:\\u00[\dA-F]{2})+$/;
const SECONDS_PER_DAY = 86_400;

/** The instant of a wall-clock time. Like Java, it takes the offset from before a change of the clocks. */
function inZone(ticks: bigint, offsetAt: Offsets): bigint {
  const wall = Math.floor(Number(ticks) / TICKS_PER_SECOND.us);
  const [before, after] = [offsetAt(wall - SECONDS_PER_DAY), offsetAt(wall + SECONDS_PER_DAY)];
  const offset = offsetAt(wall - before) !== before && offsetAt(wall - after) === after ? after : before;
  return ticks - BigInt(offset * TICKS_PER_SECOND.us);
}

/** Gives a column's value in a file action. A timestamp without a zone is in that of `offsets`, or else in UTC. */
export function partitionValueReader(field: DeltaField, offsets?: Offsets): (action: JsonObject) => Scalar {
  const { name, type, storedNames } = field;
  const known = new Map<string, Scalar>();

  function parse(text: string): Scalar {
    if (type.kind === 'binary' && ESCAPED_BYTES.test(text))
      return fromOrdered(Buffer.from(text.replaceAll('\\u00', ''), 'hex'), type);
    const placement = placeText(text, type);
    if (placement.fit !== 'exact')
      throw damaged(`The partition value ${quote(text)} of ${quote(name)} is not a valid ${typeName(type)}`);
    const isLocal = offsets && type.kind === 'timestamp' && type.zone !== null && !HAS_ZONE.test(text);
    return isLocal ? String(inZone(BigInt(placement.value!), offsets)) : placement.value;
  }

  return (action) => {
    const values = asObject(action.partitionValues, "A file's partition values");
    const isStored = (key: string): boolean => key.toLowerCase() === storedNames[0]!.toLowerCase();
    const value = memberOf(values, storedNames[0]!) ?? Object.entries(values).find(([key]) => isStored(key))?.[1] ?? '';
    if (value === '') return null;
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    if (known.size === MOST_REMEMBERED) known.clear();
    if (!known.has(text)) known.set(text, parse(text));
    return known.get(text)!;
  };
}
