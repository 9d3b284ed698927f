// SQL's order of fixed-width values: NaN equals NaN and follows all else, and -0 equals 0. `v128` stands for i128.

export function equalAt<T>(left: usize, right: usize): bool {
  if (isVector<T>()) return !v128.any_true(v128.xor(v128.load(left), v128.load(right)));
  else if (isFloat<T>()) {
    const a = load<f64>(left);
    const b = load<f64>(right);
    return a === b || (a !== a && b !== b);
  } else return load<T>(left) === load<T>(right);
}

export function lessAt<T>(left: usize, right: usize): bool {
  if (isVector<T>()) {
    const a = load<i64>(left, 8);
    const b = load<i64>(right, 8);
    return a < b || (a === b && load<u64>(left) < load<u64>(right));
  } else if (isFloat<T>()) {
    const a = load<f64>(left);
    return !(a >= load<f64>(right)) && a === a;
  } else return load<T>(left) < load<T>(right);
}

/** The bits of a float, with one pattern for both zeros and one for all NaNs. */
export function canonicalBits(value: f64): u64 {
  return value !== value ? 0x7ff8000000000000 : reinterpret<u64>(value + 0.0);
}
