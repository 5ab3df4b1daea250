// The folders of one or more exports, and how their objects find one another.
import { BadCall } from '../../common/failure.ts';
import type { Export } from '../draft.ts';
import { type Element, readXml } from '../xml.ts';

export const nameOf = (element: Element): string => element.get('NAME');
export const isYes = (text: string | undefined): boolean => text?.toUpperCase() === 'YES';

/** A named setting, from the first of these elements that has it. Line ends are made uniform. */
export function setting(name: string, ...holders: (Element | undefined)[]): string {
  const wanted = name.toLowerCase();
  for (const holder of holders) {
    const found = holder?.children.find(
      (child) =>
        child.tag.endsWith('ATTRIBUTE') &&
        nameOf(child).length === name.length &&
        nameOf(child).toLowerCase() === wanted,
    );
    if (found) return tidy(found.get('VALUE'));
  }
  return '';
}

/** So that YAML does not put a number in quotes. */
export const numberOrText = (text: string): string | number =>
  /^(0|-?[1-9]\d{0,14})$/.test(text) ? Number(text) : text;

export function tidy(text: string): string {
  return text.replace(/\r\n?/g, '\n').trim();
}

export const descriptionOf = (...elements: Element[]): string | undefined =>
  elements.map((element) => tidy(element.get('DESCRIPTION'))).find(Boolean);

export function folderOf(element: Element): Element {
  return element.tag === 'FOLDER' || !element.parent ? element : folderOf(element.parent);
}

/** The same in every export that holds the object. */
export const identityOf = (element: Element): string =>
  `${nameOf(folderOf(element))}/${element.tag}/${nameOf(element)}`;

export class Repository {
  readonly folders: Element[];
  private readonly indexes = new Map<Element, Map<string, Map<string, Element[]>>>();

  constructor(exports: Export[]) {
    this.folders = exports.flatMap((file) => {
      const root = readXml(file);
      if (root.tag !== 'POWERMART')
        throw new BadCall(`${file.path} is not a PowerCenter export.`, 'Its root should be POWERMART.');
      return root.all('REPOSITORY').flatMap((repository) => repository.all('FOLDER'));
    });
  }

  private named(holder: Element, tag: string, name: string): Element[] {
    const byTag = this.indexes.get(holder) ?? new Map<string, Map<string, Element[]>>();
    this.indexes.set(holder, byTag);
    let index = byTag.get(tag);
    if (!index) {
      index = new Map();
      for (const each of holder.all(tag)) index.set(nameOf(each), [...(index.get(nameOf(each)) ?? []), each]);
      byTag.set(tag, index);
    }
    return index.get(name) ?? [];
  }

  /** Looks outward from `user`, then in the same folder of the other files, through shortcuts, and last anywhere. */
  find(
    tag: string,
    name: string,
    user: Element,
    fits: (element: Element) => boolean = () => true,
  ): Element | undefined {
    const within = (holders: Element[], wanted: string, kind = tag): Element | undefined =>
      holders
        .flatMap((holder) => this.named(holder, kind, wanted))
        .find((each) => kind !== tag || wanted !== name || fits(each));
    const named = (folder: string): Element[] => this.folders.filter((each) => nameOf(each) === folder);
    const around: Element[] = [];
    for (let holder = user.parent; holder; holder = holder.parent) around.push(holder);
    const near = [...around, ...named(nameOf(folderOf(user)))];
    const found = within(near, name);
    if (found) return found;
    const shortcut = within(near, name, 'SHORTCUT');
    return shortcut
      ? within(named(shortcut.get('FOLDERNAME')), shortcut.get('REFOBJECTNAME'))
      : within(this.folders, name);
  }
}
