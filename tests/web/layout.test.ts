import { expect, test } from 'vitest';
import { layOut } from '../../web/canvas/layout.ts';

test('tasks that start at once stand in the first column, however short their branches', () => {
  const boxes = ['long', 'second', 'short', 'alone', 'end'].map((id) => ({ id, width: 100, height: 40 }));
  const arrows = ['long second', 'second end', 'short end'].map((id) => {
    const [from, to] = id.split(' ');
    return { id, from, to, labelWidth: 0 };
  });
  const { corners } = layOut({ direction: 'right', boxes, arrows });
  const left = corners.get('long').x;
  expect([...corners].filter(([, { x }]) => x === left).map(([id]) => id)).toEqual(['long', 'short', 'alone']);
});
