import { MODULE_BASE64 } from './module.generated.js';

let compiled: WebAssembly.Module | undefined;

/** The kernels, compiled once for the process. Workers are handed this module, and share its optimised code. */
export function kernelModule(): WebAssembly.Module {
  compiled ??= new WebAssembly.Module(Buffer.from(MODULE_BASE64, 'base64'));
  return compiled;
}
