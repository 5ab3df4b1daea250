import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

/**
 * An esbuild plugin. The named packages and Node's own modules stay outside the bundle, and each loads
 * when one of its exports is first used. The source keeps plain imports, and a run pays only for what it calls.
 */
export function lazyDependencies(packages) {
  const isLazy = (path) => path.startsWith('node:') || packages.some((name) => `${path}/`.startsWith(`${name}/`));
  return {
    name: 'lazy-dependencies',
    setup(build) {
      build.onResolve({ filter: /^[^.]/ }, ({ path, namespace, kind }) => {
        if (!isLazy(path)) return undefined;
        return namespace === 'lazy' || kind === 'require-call' ? { path, external: true } : { path, namespace: 'lazy' };
      });
      build.onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => ({
        contents: `
          let loaded;
          const load = () => (loaded ??= require(${JSON.stringify(path)}));
          // As in Node, a default import is module.exports itself.
          exports = module.exports = function (...args) {
            return new.target ? new (load())(...args) : load()(...args);
          };
          // On a prototype, the getters are not copied for each module that imports them.
          const getters = Object.create(Function.prototype);
          Object.setPrototypeOf(exports, getters);
          for (const name of ${JSON.stringify(Object.keys(require(path)).filter((name) => !/^(default|__esModule|prototype)$/.test(name)))})
            Object.defineProperty(getters, name, { enumerable: true, get: () => load()[name] });`,
      }));
    },
  };
}
