import { u32At } from './bytes';

/**
 * A bit for each of up to 64 rows from `first` on that is not null. A loop over these has one branch to mispredict, where
 * a test of each row has one for each null.
 */
export function validRows(validity: usize, first: u32, count: u32): u64 {
  const all = u64.MAX_VALUE >> u64(64 - min<u32>(64, count - first));
  return validity === 0 ? all : all & load<u64>(validity + (first >> 3));
}

/** `groups` gives each row's group as a u32. Where it is 0, all rows belong to group 0. */
export function groupAt(groups: usize, row: u32): u32 {
  return groups === 0 ? 0 : u32At(groups, row);
}
