// The least and greatest of some values, for the statistics of a page.
import { StorageType } from '../../codes';
import { getBit } from '../shared/inline/bits';
import { lengthAt, orderRows, setU32, u32At } from '../shared/inline/bytes';
import { lessAt } from '../shared/inline/order';

// @inline
function report(result: usize, least: u32, greatest: u32): void {
  setU32(result, 0, least);
  setU32(result, 1, greatest);
}

// @inline
function isNanAt(values: usize, row: u32): bool {
  return !(abs(load<f64>(values + (row << 3))) >= 0);
}

function boundNumbers<T>(result: usize, values: usize, count: u32): void {
  let first: u32 = 0;
  if (isFloat<T>()) while (first < count - 1 && isNanAt(values, first)) first++;
  let least = load<T>(values + first * sizeof<T>());
  let greatest = least;
  report(result, first, first);
  for (let row = first + 1; row < count; row++) {
    const value = load<T>(values + row * sizeof<T>());
    if (value < least) {
      least = value;
      setU32(result, 0, row);
    }
    if (value > greatest) {
      greatest = value;
      setU32(result, 1, row);
    }
  }
}

function boundWide(result: usize, values: usize, count: u32): void {
  let least: u32 = 0;
  let greatest: u32 = 0;
  for (let row: u32 = 1; row < count; row++) {
    if (lessAt<v128>(values + (row << 4), values + (least << 4))) least = row;
    if (lessAt<v128>(values + (greatest << 4), values + (row << 4))) greatest = row;
  }
  report(result, least, greatest);
}

function boundBits(result: usize, bits: usize, count: u32): void {
  const first = getBit(bits, 0);
  let row: u32 = 1;
  while (row < count && getBit(bits, row) === first) row++;
  const other = row < count ? row : 0;
  report(result, first ? other : 0, first ? 0 : other);
}

/** The first three bytes of a string, then its length up to four. Strings whose heads differ are in their order. */
// @inline
function headOf(data: usize, offsets: usize, row: u32): u32 {
  const length = min(lengthAt(offsets, row), 4);
  const bytes = load<u32>(data + u32At(offsets, row)) & ((1 << (min(length, 3) << 3)) - 1);
  return bswap<u32>(bytes) | length;
}

function boundStrings(result: usize, data: usize, offsets: usize, count: u32): void {
  let least: u32 = 0;
  let greatest: u32 = 0;
  let leastHead = headOf(data, offsets, 0);
  let greatestHead = leastHead;
  for (let row: u32 = 1; row < count; row++) {
    const head = headOf(data, offsets, row);
    // Equal heads leave the order open only if the strings are longer than they are.
    const open = (head >> 2) & 1;
    if (head < leastHead + open && orderRows(data, offsets, row, data, offsets, least) < 0) {
      least = row;
      leastHead = head;
    }
    if (head + open > greatestHead && orderRows(data, offsets, greatest, data, offsets, row) < 0) {
      greatest = row;
      greatestHead = head;
    }
  }
  report(result, least, greatest);
}

/** Writes the rows of the least and the greatest of one or more values, as two u32. They are NaN only if all are. */
export function findBounds(storage: StorageType, result: usize, values: usize, offsets: usize, count: u32): void {
  if (storage === StorageType.I32) boundNumbers<i32>(result, values, count);
  else if (storage === StorageType.I64) boundNumbers<i64>(result, values, count);
  else if (storage === StorageType.F64) boundNumbers<f64>(result, values, count);
  else if (storage === StorageType.I128) boundWide(result, values, count);
  else if (storage === StorageType.Bit) boundBits(result, values, count);
  else boundStrings(result, values, offsets, count);
}

export function countNans(values: usize, count: u32): u32 {
  let nans: u32 = 0;
  for (let row: u32 = 0; row < count; row++) nans += u32(isNanAt(values, row));
  return nans;
}
