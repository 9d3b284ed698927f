import type { Bucket } from './bucket.js';
import type { Reply } from './reply.js';
import type { Fault } from './requests.js';
import { element, textsOf, xmlReply } from './xml.js';

/** Answers DeleteObjects in quiet mode, which reports only the keys that stay. */
export function deleteObjects(bucket: Bucket, body: Buffer, fault: Fault | undefined): Reply {
  const errors: string[] = [];
  for (const key of textsOf(body, 'Key')) {
    const isKept = fault?.type === 'keep' && fault.keys.test(key);
    if (isKept) errors.push(element('Error', [element('Key', key), element('Code', 'AccessDenied')]));
    else bucket.delete(key);
  }
  return xmlReply('DeleteResult', errors);
}
