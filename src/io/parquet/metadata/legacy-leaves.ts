import { isModern } from './legacy-calendar.js';
import type { FileMetadata, RowGroup } from './metadata.js';
import type { Leaf } from './schema.js';
import { boundsOfChunk } from './statistics.js';

function isAllModern(group: RowGroup, leaf: Leaf): boolean {
  if (group.rows === 0) return true;
  const bounds = boundsOfChunk(group, leaf, leaf.type);
  return typeof bounds?.min === 'bigint' ? isModern(leaf, bounds.min) : bounds?.mayHaveValue === false;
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
