// Arrow's two IPC formats. Every part is padded to a multiple of 8 bytes.
//
//   message:  | -1: i32 | size of the metadata: i32 | metadata, a flatbuffer | body: the buffers that it lists |
//   stream:   | schema message | dictionary and record batch messages | -1: i32 | 0: i32 |
//   file:     | ARROW1 | stream | footer, with the schema and the place of each message | its size: i32 | ARROW1 |

export const CONTINUATION = -1;
export const PREFIX_BYTES = 8;
export const MAGIC = Buffer.from('ARROW1');
/** What follows a footer. */
export const TRAILER_BYTES = 4 + MAGIC.length;

const ALIGNMENT = 8;

export function padded(bytes: number): number {
  return Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;
}

/** The start of a message. Without metadata, it is the end of a stream. */
export function frame(metadata: Uint8Array): Buffer {
  const head = Buffer.alloc(PREFIX_BYTES + padded(metadata.length));
  head.writeInt32LE(CONTINUATION);
  head.writeInt32LE(padded(metadata.length), 4);
  head.set(metadata, PREFIX_BYTES);
  return head;
}
