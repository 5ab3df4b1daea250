// What the pages for users and tokens share.
import { Check, Copy } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { ROLES, type Role } from '../session.ts';
import { Field } from '../ui/field.tsx';

const MAY: Record<Role, string> = {
  viewer: 'sees runs and logs',
  operator: 'also starts and stops them',
  editor: 'also edits, and so can run any command',
  admin: 'also manages access',
};

export function RoleField({ role = 'viewer' }: { role?: Role }): ReactNode {
  return (
    <Field label="Role">
      <select name="role" defaultValue={role}>
        {ROLES.map((each) => (
          <option key={each} value={each}>
            {each}: {MAY[each]}
          </option>
        ))}
      </select>
    </Field>
  );
}

export function ShownOnce({ label, value, hint }: { label: string; value: string; hint: string }): ReactNode {
  const [isCopied, setCopied] = useState(false);
  return (
    <>
      <Field label={label} hint={hint}>
        <input readOnly value={value} ref={(input) => input?.focus()} onFocus={({ target }) => target.select()} />
      </Field>
      {isSecureContext && (
        <button type="button" onClick={() => navigator.clipboard.writeText(value).then(() => setCopied(true))}>
          {isCopied ? (
            <>
              <Check /> Copied
            </>
          ) : (
            <>
              <Copy /> Copy
            </>
          )}
        </button>
      )}
    </>
  );
}
