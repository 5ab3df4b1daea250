workflow: expressions
variables: { count: { type: integer, default: 0 }, name: text }
tasks:
  first: { assign: { count: $$count + 1 } }
  second: { after: { first: $$count > 0 }, command: 'echo "{pipeline:name}"', timeout: 1m }
