const POLL = 100;

export interface PostedRequest {
  id: string;
  number: number;
  request: string;
}

/** One look at the store serves all the runs that a process holds. */
export class RequestWatchers {
  private readonly takers = new Map<string, (request: never, number: number) => void>();
  private poll: NodeJS.Timeout | undefined;

  constructor(private readonly read: () => Promise<PostedRequest[]>) {}

  add<Request>(id: string, take: (request: Request, number: number) => void): () => void {
    this.takers.set(id, take);
    this.poll ??= setTimeout(() => this.deliver(), POLL);
    return () => {
      if (this.takers.get(id) === take) this.takers.delete(id);
    };
  }

  close(): void {
    this.takers.clear();
    clearTimeout(this.poll);
  }

  private async deliver(): Promise<void> {
    // A store that cannot be read fails the run's next commit.
    const requests = this.takers.size > 0 ? await this.read().catch(() => []) : [];
    for (const { id, number, request } of requests) this.takers.get(id)?.(JSON.parse(request) as never, number);
    if (this.takers.size > 0) this.poll?.refresh();
    else this.poll = undefined;
  }
}
