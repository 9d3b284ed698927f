// Where things lie in the heap. TypeScript and the kernels both compile this file.
//
//   | the kernels' constants | control words | page table | blocks, up to `HEAP_END` |
//
// A block is a run of pages:  | header | the caller's bytes, aligned to 64 | padding that kernels may overrun |

export const PAGE_TABLE = 0x40000;
export const FIRST_BLOCK = 0x1040000;
/** Short of 4 GiB, so that an address plus a small length never wraps. */
export const HEAP_END = 0xffe00000;

/** Small enough that a short buffer needs no allocator of its own. */
export const PAGE = 1024;
export const BLOCK_HEADER = 64;
export const BLOCK_PADDING = 64;

/** The addresses of the allocator's state, as u32. The lock has a cache line to itself. */
export enum Control {
  Lock = 0x30000,
  /** Tests set it, so that reading freed or fresh memory gives wrong answers at once. */
  Poisoning = 0x30040,
  /** The bytes of all blocks that are charged to an account. */
  Charged = 0x30080,
  /** The bytes that blocks span, and the most that they ever have. */
  Top = 0x30084,
  HighWater = 0x30088,
  FreeLists = 0x3008c,
  /** The heap's own account, which lasts as long as the heap. */
  RootAccount = 0x30400,
}

/**
 * Accounts form a tree (heap, budget, run, operator) and live in the heap, so that any thread can charge them. Each is
 * these f64 fields. An account costs its parent the greater of what it uses and what it has reserved.
 */
export enum AccountField {
  Used = 0,
  Reserved = 8,
  Limit = 16,
  Peak = 24,
  Parent = 32,
  /** For a run: its minimum, which no other run can take from it. Unlike a reservation, it does not count as used. */
  Guaranteed = 40,
  /** For a budget or the heap: how much of what is guaranteed to its runs they are not using. */
  Unspent = 48,
  /** For an operator that can spill: the part of its run's fair share that it may hold. */
  Allowance = 56,
  /** For a budget: how many runs have been admitted to it. */
  Runs = 64,
  /** For the heap: the sum of the limits of the budgets that have such runs. */
  Budgeted = 72,
  /** The last block that the account could not do without, and was denied. */
  Refused = 80,
}

export const ACCOUNT_SIZE = 88;

/** What the allocator's kernels cannot go on from. */
export enum HeapFault {
  LockAbandoned,
  ReleasedTwice,
}
