const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

function plain(_key, value) {
  const original = this[_key];
  if (original instanceof Date) return `${original.epochNanoseconds ?? BigInt(original.getTime()) * 1_000_000n} ns`;
  if (original instanceof Uint8Array) return Buffer.from(original).toString('hex');
  if (typeof value === 'string' && UUID.test(value)) return value.replaceAll('-', '');
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'number' && !Number.isFinite(value)) return String(value);
  return value instanceof Map ? [...value] : value;
}

/** Rows as texts in a fixed order, since a table's rows have none. A UUID equals its bytes. */
export const canonical = (rows) => rows.map((row) => JSON.stringify(row, plain)).sort();
