import { u32At } from './bytes';

/** `groups` gives each row's group as a u32. Where it is 0, all rows belong to group 0. */
export function groupAt(groups: usize, row: u32): u32 {
  return groups === 0 ? 0 : u32At(groups, row);
}
