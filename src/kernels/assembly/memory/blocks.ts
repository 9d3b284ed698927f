// Reference-counted blocks, each charged to an account. Only taking and giving back pages needs the lock.
import { BLOCK_HEADER, BLOCK_PADDING, Control, FIRST_BLOCK, HeapFault } from '../../heap-layout';
import { fill } from '../column/memory';
import { canCharge, charge } from '../shared/memory/account-tree';
import { fail, growTo } from '../shared/memory/host';
import { ACCOUNT, blockOf, enterPages, givePages, REFERENCES, sizeOf, takePages } from '../shared/memory/pages';
import { lock, unlock } from './lock';

const POISON = 0xdb;

/** Another thread may have grown the heap. Where V8 checks bounds itself, this one must hear of that before it goes there. */
function lockPages(): void {
  lock(Control.Lock);
  const end: usize = FIRST_BLOCK + load<usize>(Control.HighWater);
  if (end >> 16 >= usize(memory.size())) growTo(end);
}

function chargeBlock(account: usize, bytes: f64): void {
  if (account === 0) return;
  charge(account, bytes);
  store<u32>(Control.Charged, u32(f64(load<u32>(Control.Charged)) + bytes));
}

/** The first of the caller's bytes in a block of `size`, a multiple of a page; or 0 if the account or the heap refuses. */
export function allocateBlock(account: usize, size: usize): usize {
  lockPages();
  const block = canCharge(account, f64(size)) ? takePages(size) : 0;
  if (block !== 0) chargeBlock(account, f64(size));
  unlock(Control.Lock);
  if (block === 0) return 0;
  enterPages(block);
  store<u32>(block, 1, REFERENCES);
  store<usize>(block, account, ACCOUNT);
  poisonBlock(block);
  return block + BLOCK_HEADER;
}

export function retainBlock(address: usize): void {
  atomic.add<i32>(blockOf(address) + REFERENCES, 1);
}

export function releaseBlock(address: usize): void {
  const block = blockOf(address);
  const references = atomic.sub<i32>(block + REFERENCES, 1);
  if (references > 1) return;
  if (references < 1) fail(HeapFault.ReleasedTwice);
  poisonBlock(block);
  lockPages();
  chargeBlock(load<usize>(block, ACCOUNT), -f64(sizeOf(block)));
  givePages(block);
  unlock(Control.Lock);
}

export function isSoleReference(address: usize): bool {
  return atomic.load<i32>(blockOf(address) + REFERENCES) === 1;
}

export function capacityOfBlock(address: usize): f64 {
  return f64(sizeOf(blockOf(address)) - BLOCK_HEADER - BLOCK_PADDING);
}

/** Spoils a block's contents, if tests have asked for that. */
export function poisonBlock(block: usize): void {
  if (load<u32>(Control.Poisoning) !== 0) fill(block + BLOCK_HEADER, POISON, sizeOf(block) - BLOCK_HEADER);
}
