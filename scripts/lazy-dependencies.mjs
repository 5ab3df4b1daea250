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
          // On a prototype, the exports are not copied for each module that imports them.
          const get = (_, name, importer) => {
            if (name === '__esModule') return undefined;
            const value = name in load() ? load()[name] : Function.prototype[name];
            Object.defineProperty(importer, name, { value });
            return value;
          };
          Object.setPrototypeOf(exports, new Proxy(Function.prototype, { get }));`,
      }));
    },
  };
}
