/**
 * SQL macros for random values. Each value is a hash of its row's key and of a stream's name, so it does not depend on
 * threads or on the order of evaluation, and one table can derive what another holds without reading it.
 */
export const RANDOM_MACROS = `
  CREATE MACRO uniform(key, stream, low, high) AS
    low + (hash(xor(key::UBIGINT, hash(stream))) % (high - low + 1)::UBIGINT)::BIGINT;

  CREATE MACRO pick(key, stream, choices) AS
    choices[uniform(key, stream, 1, len(choices))];

  -- Early choices are the likeliest, and the more so the higher the skew.
  CREATE MACRO pick_skewed(key, stream, choices, skew) AS
    choices[1 + floor(len(choices) * pow(uniform(key, stream, 0, 999999) / 1000000, skew))::BIGINT];
`;
