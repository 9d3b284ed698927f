import { LONGEST_TEXT, textTooLong } from '../archive/limits.js';
import { decodeText, type XmlHandler } from '../archive/xml.js';

/** Joins the runs of a shared or inline string, without the phonetic hints that Japanese text has. */
export class RichText implements XmlHandler {
  #text = '';
  #run: string | undefined;
  #isPhonetic = false;

  open(name: string): void {
    if (name === 'rPh') this.#isPhonetic = true;
    else if (name === 't' && !this.#isPhonetic) this.#run = '';
  }

  text(text: string): void {
    if (this.#run !== undefined) this.#run = joinText(this.#run, text);
  }

  close(name: string): void {
    if (name === 'rPh') this.#isPhonetic = false;
    if (name !== 't' || this.#run === undefined) return;
    this.#text = joinText(this.#text, decodeText(this.#run));
    this.#run = undefined;
  }

  /** The string so far. The next one starts empty. */
  take(): string {
    const text = this.#text;
    this.#text = '';
    return text;
  }
}

export function joinText(start: string, rest: string): string {
  if (start.length + rest.length > LONGEST_TEXT) throw textTooLong();
  return start + rest;
}
