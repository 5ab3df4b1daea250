// Loads the plug-ins that a project lists, and adds their components to the lists of this process.

import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createJiti } from 'jiti';
import { Failure, messageOf } from '../common/failure.ts';
import { connectors } from '../connectors/list.ts';
import { taskFields } from '../definition/schemas.ts';
import { PROJECT_FILE } from '../definition/sources.ts';
import { processorFields } from '../flow/definition/schemas.ts';
import { processors } from '../flow/processors/list.ts';
import { functions } from '../language/expression/functions/index.ts';
import { plugFunction } from '../language/expression/functions/plugged.ts';
import { addTask, components } from '../runtime/components.ts';
import { checked, isComponent, nameOf } from './check-component.ts';
import * as library from './index.ts';
import { processorOf } from './plugin-processor.ts';
import { taskOf } from './plugin-task.ts';
import type { Component } from './plugin-types.ts';

/** A module is loaded once, and so is a component that several export. */
const loaded = new Set<string | Component>();

function takenNames({ is }: Component): string[] {
  switch (is) {
    case 'task':
      return [
        ...components.tasks.map(({ kind }) => kind),
        ...Object.keys(taskFields),
        'after',
        'hooks',
        'task',
        'connections',
      ];
    case 'processor':
      return [...processors.map(({ kind }) => kind), ...Object.keys(processorFields), 'routes'];
    case 'function':
      return functions.map(({ name }) => name);
    case 'connector':
      return connectors.flatMap(({ schemes }) => schemes);
  }
}

function add(component: Component): void {
  if (takenNames(component).includes(nameOf(component))) {
    throw new Failure(`The name of the ${component.is} "${nameOf(component)}" is taken.`, 'Choose another.');
  }
  if (component.is === 'task') addTask(taskOf(component));
  else if (component.is === 'processor') processors.push(processorOf(component));
  else if (component.is === 'function') plugFunction(component);
  else {
    const { scheme, summary, options, example } = component;
    connectors.push({
      ...{ name: scheme, summary, schemes: [scheme], capabilities: ['tables'], options, example },
      open: async (opening) => (await import('./plugin-database.ts')).openPluginDatabase(component, opening),
    });
  }
}

/** `written` is a file's path from the root, or a package that is installed there. */
export function loadPlugin(root: string, written: string): void {
  // A project need not install Millrace: its plug-ins get the one that is running.
  const options = { fsCache: join(root, '.millrace', 'cache', 'scripts'), virtualModules: { millrace: library } };
  const jiti = createJiti(join(root, PROJECT_FILE), options);
  const path = jiti.esmResolve(existsSync(resolve(root, written)) ? resolve(root, written) : written, { try: true });
  if (!path)
    throw new Failure(
      'There is no such file or package.',
      "Give a module's path from the project's root, or install the package there.",
    );
  if (loaded.has(path)) return;
  let module: Record<string, unknown>;
  try {
    module = jiti(path);
  } catch (error) {
    throw new Failure(
      `${messageOf(error)
        .replace(/\nRequire stack:.*/s, '')
        .replace(/\s*\n\s*/g, ' ')
        .replace(/\.$/, '')}.`,
    );
  }
  const exported = [module, module?.default, ...Object.values(Object(module))].flat().filter(isComponent);
  if (exported.length === 0) {
    throw new Failure(
      'It exports no component.',
      'Export what defineTask, defineProcessor, defineFunction or defineConnector gives.',
    );
  }
  for (const component of exported) {
    if (!loaded.has(component)) add(checked(component));
    loaded.add(component);
  }
  loaded.add(path);
}
