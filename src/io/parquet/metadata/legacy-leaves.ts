import { TICKS_PER_SECOND } from '../../../types/data-type.js';
import { FIRST_MODERN_SECOND } from './legacy-zones.js';
import type { FileMetadata, RowGroup } from './metadata.js';
import type { Leaf } from './schema.js';
import { boundsOfChunk } from './statistics.js';

/** Dates from 1582-10-15 on, and instants from 1900 on, are the same in both calendars. */
const FIRST_MODERN_DAY = -141_427;

function isAllModern(group: RowGroup, leaf: Leaf): boolean {
  if (group.rows === 0) return true;
  if (group.lacksKey(leaf)) return false;
  const { type } = leaf;
  const first = type.kind === 'timestamp' ? FIRST_MODERN_SECOND * TICKS_PER_SECOND[type.unit] : FIRST_MODERN_DAY;
  const bounds = boundsOfChunk(group, leaf, type);
  return typeof bounds?.min === 'bigint' ? bounds.min >= first : bounds?.mayHaveValue === false;
}

/**
 * Decides how to read the leaves that a file marks as in the legacy calendar. Most hold only modern values, as their
 * statistics show, and are then like any other leaf. The rest are rebased, and their stored bounds rule out nothing.
 */
export function calendarSettler(file: FileMetadata): (leaf: Leaf) => Leaf {
  let groups: RowGroup[] | undefined;
  return (leaf) => {
    if (!leaf.legacyCalendar) return leaf;
    groups ??= Array.from({ length: file.rowGroupCount }, (_, index) => file.rowGroup(index));
    const modern = groups.every((group) => isAllModern(group, leaf));
    return modern ? { ...leaf, legacyCalendar: undefined } : { ...leaf, ordered: false };
  };
}
