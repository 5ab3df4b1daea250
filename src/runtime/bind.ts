// Fills in a component's options and connections at the last moment, with secrets revealed.
import { BadCall } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import type { ConnectionSettings } from '../connectors/connector.ts';
import { schemeOf } from '../definition/connections.ts';
import { mapTexts } from '../definition/options.ts';
import type { ConnectionPlan } from '../definition/plan.ts';
import { mayHoldPlaceholders } from '../language/placeholders.ts';
import { renderText, renderUrl } from '../language/render.ts';
import type { Syntax, Template } from '../language/template.ts';
import type { Scope } from '../workflow/scope.ts';
import type { Workspace } from './workspace.ts';

export class Binder {
  /** `scope` is asked for only when a text has placeholders. */
  constructor(
    private readonly scope: () => Pick<Scope, 'template'>,
    private readonly workspace: Pick<Workspace, 'secrets' | 'rehearsal'>,
    private readonly connections: Record<string, ConnectionPlan>,
  ) {}

  template = (text: string, syntax: Syntax): Template => {
    if (!mayHoldPlaceholders(text)) return { $syntax: syntax, parts: [text] };
    const parts = this.scope()
      .template(text, syntax)
      .parts.map((part) =>
        typeof part === 'string' ? part : { ...part, value: this.workspace.secrets.reveal(part.value) },
      );
    return { $syntax: syntax, parts };
  };

  options(written: unknown): unknown {
    return mapTexts(written, (text, syntax) => {
      if (syntax) return this.template(text, syntax);
      // A URL may stand wherever a connection's name does.
      const isUrl = /^[a-z][a-z\d+]+:\/\/\S*$/.test(text);
      return isUrl ? renderUrl(this.template(text, 'url')) : renderText(this.template(text, 'text').parts);
    });
  }

  /** `name` has had its own placeholders filled in. */
  connection = (name: string): ConnectionSettings => {
    const settings = this.settingsOf(name);
    return this.workspace.rehearsal?.connection(settings) ?? settings;
  };

  private settingsOf(name: string): ConnectionSettings {
    const declared = Object.hasOwn(this.connections, name) ? this.connections[name] : undefined;
    if (declared) {
      const options = this.options(declared.options) as Record<string, unknown>;
      return { name, url: renderUrl(this.template(declared.url, 'url')), options };
    }
    if (schemeOf(name)) return { name: this.workspace.secrets.mask(withoutPassword(name)), url: name, options: {} };
    const known = Object.keys(this.connections);
    throw new BadCall(
      `There is no connection "${name}".`,
      known.length > 0 ? suggest(name, known) : 'Give a URL, or add it to millrace.yaml.',
    );
  }
}

export function withoutPassword(url: string): string {
  return url.replace(/^([^/]*\/\/[^:/]*):.*@/, '$1@').replace(/([?&]password=)[^&]*/i, '$1…');
}
