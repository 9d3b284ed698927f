// A file's schema, with what the footer's properties add to the types of its leaves.
import { INT64, sameType, TICKS_PER_SECOND, TIMESTAMP } from '../../../types/data-type.js';
import { isUnreadable } from '../../../types/unreadable.js';
import { Physical } from '../format.js';
import { type ArrowHints, type LeafHint, readArrowHints } from './arrow-hints.js';
import type { LeafType } from './leaf-type.js';
import { type FileSchema, readSchema } from './schema.js';
import type { Struct } from './thrift.js';
import { conventionsOf, type Properties, type TimeConventions } from './time-conventions.js';

function asDuration(leaf: LeafType, durationTick: number): LeafType {
  return { ...leaf, type: { kind: 'interval' }, ordered: false, durationTick };
}

function refine(leaf: LeafType, hint: LeafHint | undefined, conventions: TimeConventions): LeafType {
  const { physical, type } = leaf;
  const { legacy, zone } = conventions;
  const hinted = hint?.type;
  if (isUnreadable(type)) return leaf;
  if (physical === Physical.INT96 && type.kind === 'timestamp') {
    if (legacy.int96) return { ...leaf, type: TIMESTAMP, legacyCalendar: { zone } };
    return { ...leaf, type: hinted?.kind === 'timestamp' ? hinted : conventions.int96Instants ? TIMESTAMP : type };
  }
  if (sameType(type, INT64)) {
    if (hint?.durationTick) return asDuration(leaf, hint.durationTick);
    return hinted?.kind === 'integer' ? { ...leaf, type: hinted } : leaf;
  }
  if (type.kind === 'time' && physical === Physical.INT64 && conventions.timesAreDurations)
    return asDuration(leaf, TICKS_PER_SECOND.ns / TICKS_PER_SECOND[type.unit]);
  const isInstant = type.kind === 'timestamp' && type.zone !== null;
  const zoned =
    isInstant && hinted?.kind === 'timestamp' ? { ...leaf, type: { ...type, zone: hinted.zone ?? 'UTC' } } : leaf;
  // Spark has never written nanoseconds, or timestamps without a zone, in its old calendar.
  const isLegacy = type.kind === 'date' ? legacy.dates : legacy.int64 && isInstant && type.unit !== 'ns';
  return isLegacy ? { ...zoned, legacyCalendar: { zone } } : zoned;
}

function readRefined(
  elements: readonly Struct[],
  hints: ArrowHints | undefined,
  conventions: TimeConventions,
): FileSchema {
  if (hints) {
    let leaves = 0;
    const schema = readSchema(elements, (leaf) => {
      const hint = hints.leaves[leaves++];
      return { ...refine(leaf, hint, conventions), fromPlainArray: hint?.isDictionary === false };
    });
    // Tools that rewrite a file may copy its properties, so the hints may be for other columns than these.
    const fits =
      leaves === schema.leafCount &&
      leaves === hints.leaves.length &&
      schema.columns.every(({ name }, position) => name === hints.columns[position]);
    if (fits) return schema;
  }
  return readSchema(elements, (leaf) => refine(leaf, undefined, conventions));
}

/** Copies of all that a schema was made from. */
interface SchemaSources {
  readonly elements: Buffer;
  readonly root: string | undefined;
  readonly hints: Buffer;
  readonly conventions: string;
}

const NO_HINTS = Buffer.alloc(0);

/** A table's files come one after another and nearly always share their schema, so one entry is cache enough. */
let latest: WeakRef<FileSchema> | undefined;
/** A schema's sources last for as long as some file uses it. */
const sourcesOf = new WeakMap<FileSchema, SchemaSources>();

/** Files in a row that have the same schema mostly get the same object, and only the first one's schema is parsed. */
export function readRefinedSchema(footer: Struct, properties: Properties, createdBy: string): FileSchema {
  const elements = footer.unparsed(2);
  const last = latest?.deref();
  const sources = last && sourcesOf.get(last);
  const known = sources && elements?.equals(sources.elements) ? sources : undefined;
  const root = known ? known.root : footer.structs(2)[0]?.text(4);
  const meant = conventionsOf(properties, createdBy, root);
  const conventions = JSON.stringify(meant);
  const hints = properties.get('ARROW:schema') ?? NO_HINTS;
  if (known?.conventions === conventions && known.hints.equals(hints)) return last!;
  const schema = readRefined(footer.structs(2), hints.length > 0 ? readArrowHints(hints) : undefined, meant);
  if (elements)
    sourcesOf.set(schema, { elements: Buffer.from(elements), root, hints: Buffer.from(hints), conventions });
  latest = new WeakRef(schema);
  return schema;
}
