import { TestRunner } from 'vitest';

/** Vitest names modules by their paths with forward slashes. */
const TESTS = import.meta.filename.replaceAll('\\', '/').replace(/support\/runner\.ts$/, '');
/** These are evaluated once for each process. */
const LASTING = ['support/runner.ts', 'support/closed-runs.ts'].map((path) => TESTS + path);

/**
 * Files that share a process share `src/` and the packages, which take most of the time to load. Whatever lies in
 * `test/` is evaluated again for each file, so a helper's state and hooks belong to one file, as they do in isolation.
 */
export default class FreshHelpersRunner extends TestRunner {
  override onCollectStart(file): void {
    const modules = this.workerState.evaluatedModules;
    for (const [id, module] of modules.idToModuleMap)
      if (id.startsWith(TESTS) && !LASTING.includes(id)) modules.invalidateModule(module);
    super.onCollectStart(file);
  }
}
