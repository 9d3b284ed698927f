import { expect } from 'vitest';

export const day = (text: string): Date => new Date(`${text}T00:00:00Z`);

/** A stream of the bytes in chunks of one size. It reuses its buffer, as a caller's stream may. */
export async function* inChunks(text: string | Uint8Array, size: number): AsyncGenerator<Uint8Array> {
  const bytes = Buffer.from(text);
  const buffer = Buffer.alloc(size);
  for (let at = 0; at < bytes.length; at += size) yield buffer.subarray(0, bytes.copy(buffer, 0, at, at + size));
}

export async function expectFailure(work: Promise<unknown>, code: string, message: RegExp): Promise<void> {
  await expect(work).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
}
