import { Failure } from '../common/failure.ts';
import type { Formula } from '../definition/plan.ts';
import { evaluate, type Reference } from '../language/expression/index.ts';
import type { Value } from '../language/value.ts';
import type { Run } from './run.ts';

/** Evaluates on secrets' real values, and gives a result that is safe to store. */
export function evaluateConcealed(formula: Formula, read: (reference: Reference) => Value, run: Run): Value {
  const { ports, now, plan } = run;
  const secrets = new Set<string>();
  const evaluateWith = (prepare: (value: Value) => Value): Value =>
    evaluate(formula.$expression, {
      read: (reference) => prepare(read(reference)),
      now,
      timeZone: plan.timeZone,
      random: ports.random,
    });

  try {
    const result = evaluateWith((value) => {
      const revealed = ports.reveal(value);
      for (const name of value.secrets ?? []) secrets.add(name);
      return revealed;
    });
    if (secrets.size === 0) return result;
    const concealed = ports.conceal(result);
    const isText = ['string', 'untyped', 'binary'].includes(result.type) && result.text !== null;
    if (!isText || formula.text.includes(`'${result.text}'`)) return concealed;
    // Text may be stored only if each secret went through whole, so that its reference can stand for it.
    const overReferences = evaluateWith(({ type, text, secrets: held }) => ({ type: held ? 'untyped' : type, text }));
    if (ports.reveal({ ...overReferences, secrets: [...secrets] }).text === result.text) return concealed;
  } catch (error) {
    // The message could quote a part of the secret, which masking would not recognise.
    if (!(error instanceof Failure) || secrets.size === 0) throw error;
    throw new Failure(
      `The expression failed on a value that holds the secret ${[...secrets].join(', ')}.`,
      'Check its value.',
    );
  }
  throw new Failure(
    `The expression changes the secret ${[...secrets].join(', ')}, and its result would be stored.`,
    'Keep the changed value as a secret of its own.',
  );
}
