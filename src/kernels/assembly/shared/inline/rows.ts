// A window numbers its rows from the first of its whole input. The numbers are i64 in memory, and f64 as parameters.

export function rowAt(rows: usize, index: u32): i64 {
  return load<i64>(rows + (index << 3));
}

export function setRow(rows: usize, index: u32, row: i64): void {
  store<i64>(rows + (index << 3), row);
}
