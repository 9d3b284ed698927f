/** Writes a quantity with its unit. */
export type Unit = (value: number) => string;

export const MIB = 2 ** 20;

export const milliseconds: Unit = (value) => `${value.toFixed(value < 100 ? 1 : 0)} ms`;
export const mebibytes: Unit = (bytes) => `${(bytes / MIB).toFixed(1)} MiB`;
export const times: Unit = (ratio) => `${ratio.toFixed(2)}×`;
export const percent: Unit = (fraction) => `${(fraction * 100).toFixed(1)}%`;
