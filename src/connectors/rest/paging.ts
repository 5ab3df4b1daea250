// Decides, from each page, what to ask for next. It stops at the end, and fails rather than stop short of it.
import { createHash } from 'node:crypto';
import { Failure } from '../../common/failure.ts';
import type { Paging } from './options.ts';
import type { Page } from './page.ts';

/** A link to follow as it is given, or parameters for the endpoint. */
export type Step = { link: string } | { parameters: Record<string, string | number> };

const WRAPPERS = [
  '',
  'meta.',
  'links.',
  '_links.',
  'paging.',
  'pagination.',
  'page.',
  'info.',
  'metadata.',
  'response_metadata.',
];
const inWrappers = (keys: string[]) => WRAPPERS.flatMap((wrapper) => keys.map((key) => wrapper + key));
const USUAL_LINKS = [
  '@odata.nextLink',
  ...inWrappers([
    'next',
    'next.href',
    'next.link',
    'next_url',
    'next_page',
    'next_page_url',
    'nextLink',
    'nextRecordsUrl',
  ]),
];
const USUAL_FLAGS = inWrappers(['has_more', 'hasMore', 'has_next', 'hasNext', 'has_next_page', 'hasNextPage', 'more']);
const USUAL_TOKENS = inWrappers([
  'next',
  'next_page',
  'nextPage',
  'next_cursor',
  'nextCursor',
  'next_token',
  'nextToken',
  'next_page_token',
  'nextPageToken',
]);
const USUAL_TOTALS = inWrappers([
  'total',
  'total_count',
  'totalCount',
  'total_results',
  'totalResults',
  'totalElements',
  'totalSize',
  'count',
]);
const USUAL_PAGE_COUNTS = inWrappers(['total_pages', 'totalPages', 'last_page', 'pages']);
/** A service that filters after it pages gives empty pages on the way. Others give new tokens for ever. */
const MOST_EMPTY_PAGES = 20;
const MOST_EMPTY_PAGES_WITH_MORE = 10_000;

const isFalse = (text: string | null): boolean => text === null || /^(false|0|no|)$/i.test(text);

export class Pager {
  pages = 0;
  private rows = 0;
  private emptyPages = 0;
  private readonly seen = new Set<string>();
  private readonly paging: Paging;

  constructor(
    private readonly stated: Paging | undefined,
    private readonly table: string,
  ) {
    this.paging = stated ?? { type: 'link' };
  }

  get first(): Step {
    return this.stepWith('start' in this.paging ? this.paging.start : undefined);
  }

  /** `isNew` is false for a page that has come before, as from a service that repeats its last one. */
  after(page: Page): { isNew: boolean; next?: Step } {
    const isNew = page.count === 0 || this.isFirstSight(page.lines);
    this.pages++;
    this.rows += isNew ? page.count : 0;
    this.emptyPages = page.count === 0 ? this.emptyPages + 1 : 0;
    const hasMore = this.hasMore(page);
    const isIdle = this.emptyPages >= (hasMore ? MOST_EMPTY_PAGES_WITH_MORE : MOST_EMPTY_PAGES);
    const step = hasMore === false || !isNew || isIdle ? undefined : this.following(page);
    if (step && this.isFirstSight(JSON.stringify(step))) return { isNew, next: step };

    const isShort = 'size' in this.paging && page.count < (this.paging.size ?? 0);
    if (!isNew && this.pages === 2 && 'parameter' in this.paging && hasMore !== false && !isShort) {
      const problem = `Page 2 of "${this.table}" is the same as page 1, so "${this.paging.parameter}" seems to have no effect.`;
      throw new Failure(problem, 'Correct "paging", or set it to none if there is only one page.');
    }
    if (hasMore && page.count > 0) throw this.cutShort(`says that there is more after ${this.rows} rows`);
    const sign = this.stated ? undefined : this.signOfMore(page);
    if (sign) throw this.cutShort(`has "${sign}", which says that there is more after ${this.rows} rows`);
    return { isNew };
  }

  private cutShort(what: string): Failure {
    const fix = 'Set "paging" on the table to the way in which this API pages, or to none for the first page alone.';
    return new Failure(`Page ${this.pages} of "${this.table}" ${what}, but gives no way to get it.`, fix);
  }

  private isFirstSight(content: string | Buffer): boolean {
    const digest = createHash('sha256').update(content).digest('base64');
    return !this.seen.has(digest) && Boolean(this.seen.add(digest));
  }

  /** Undefined where the page does not say. */
  private hasMore(page: Page): boolean | undefined {
    const { paging } = this;
    if (paging.type === 'none') return false;
    if (paging.has_more) return !isFalse(this.required(page, paging.has_more));
    if (paging.total) return this.rows < Number(this.required(page, paging.total));
    if (paging.type === 'page' && paging.total_pages)
      return this.pages < Number(this.required(page, paging.total_pages));
    const flag = USUAL_FLAGS.map((path) => page.at(path)).find((text) => text === 'true' || text === 'false');
    return flag === undefined ? undefined : flag === 'true';
  }

  private required(page: Page, path: string): string | null {
    const text = page.at(path);
    if (text !== undefined || this.pages > 1 || page.count === 0) return text ?? null;
    throw new Failure(`Page 1 of "${this.table}" has nothing at "${path}".`, 'Correct "paging".');
  }

  private signOfMore(page: Page): string | undefined {
    const exceeds = (least: number) => (path: string) => Number(page.at(path)) > least;
    const token = USUAL_TOKENS.find((path) => !isFalse(page.at(path) ?? null) && !/^[[{]/.test(page.at(path) ?? ''));
    // After links were followed to their end, a total that has drifted proves nothing.
    if (this.pages > 1) return undefined;
    if (Number(page.reply.headers['x-total-count']) > this.rows) return 'X-Total-Count';
    return token ?? USUAL_PAGE_COUNTS.find(exceeds(1)) ?? USUAL_TOTALS.find(exceeds(this.rows));
  }

  private following(page: Page): Step | undefined {
    const { paging } = this;
    switch (paging.type) {
      case 'none':
        return undefined;
      case 'link': {
        const usual = () =>
          USUAL_LINKS.map((path) => page.at(path)).find((text) => /^(https?:\/\/|[/?])/i.test(text ?? ''));
        const link = paging.next ? page.at(paging.next) : (page.nextLink ?? usual());
        return link && link !== 'false' ? { link } : this.unlessMisplaced(page, paging.next);
      }
      case 'token': {
        const { next, header, last = '' } = paging;
        const token = next
          ? page.at(next)
          : header
            ? page.reply.headers[header.toLowerCase()]
            : page.inLastRecord(last);
        if (token === undefined && last && page.count > 0) throw this.cutShort(`has no "${last}" in its last record`);
        return token && token !== 'false' ? this.stepWith(String(token)) : this.unlessMisplaced(page, next);
      }
      default:
        // A short page is no end, since a service may cap the size that is asked for.
        return page.count === 0
          ? undefined
          : this.stepWith(paging.start + (paging.type === 'page' ? this.pages : this.rows));
    }
  }

  /** The last page may lack its token, but a first page with one elsewhere shows that the path is wrong. */
  private unlessMisplaced(page: Page, path: string | undefined): undefined {
    const sign = path && page.at(path) === undefined ? this.signOfMore(page) : undefined;
    if (sign) throw this.cutShort(`has nothing at "${path}", while "${sign}" says that there is more`);
    return undefined;
  }

  private stepWith(position: string | number | undefined): Step {
    const { paging } = this;
    if (!('parameter' in paging)) return { parameters: {} };
    const sized = paging.size === undefined ? {} : { [paging.size_parameter]: paging.size };
    return { parameters: position === undefined ? sized : { ...sized, [paging.parameter]: position } };
  }
}
