import { wrongOption } from '../errors/options.js';

export const KIB = 2 ** 10;
export const MIB = 2 ** 20;
export const GIB = 2 ** 30;

/** A number of bytes, or text such as `'256MiB'` or `'1GB'`. */
export type Size = number | string;

const SIZE_PATTERN = /^\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])(i)?)?b?\s*$/i;

/** The bytes that a size stands for. `option` names it in the error. */
export function parseSize(size: Size, option: string, least = 0, most = Infinity): number {
  let bytes = size;
  const [, amount, prefix, binary] = (typeof size === 'string' && SIZE_PATTERN.exec(size)) || [];
  if (amount)
    bytes = Number(amount) * (binary ? 1024 : 1000) ** (prefix ? 'kmgt'.indexOf(prefix.toLowerCase()) + 1 : 0);
  if (typeof bytes !== 'number' || !(bytes >= 0))
    throw wrongOption(option, 'a number of bytes or text such as "256MiB" or "1GB"', size);
  bytes = Math.floor(bytes);
  if (bytes >= least && bytes <= most) return bytes;
  throw wrongOption(option, `from ${formatSize(least)} ${most < Infinity ? `to ${formatSize(most)}` : 'up'}`, size);
}

export function formatSize(bytes: number): string {
  const [unit, name] =
    bytes >= GIB ? [GIB, 'GiB'] : bytes >= MIB ? [MIB, 'MiB'] : bytes >= KIB ? [KIB, 'KiB'] : [1, 'B'];
  return `${Number((bytes / unit).toFixed(1))} ${name}`;
}
