import { createRequire } from 'node:module';
import { codeOf, Failure } from '../../common/failure.ts';

/** Loads an optional peer dependency. */
export function requireDriver<Driver>(name: string, version: number, product: string): Driver {
  const require = createRequire(import.meta.url);
  try {
    require.resolve(name);
  } catch (error) {
    if (codeOf(error) !== 'MODULE_NOT_FOUND') throw error;
    throw new Failure(
      `The driver for ${product} is not installed.`,
      `Run "npm install ${name}@${version}" where Millrace is installed, with -g if that is global.`,
    );
  }
  return require(name);
}
