workflow: commands

tasks:
  first: { command: "true" }
  second: { after: [first], command: echo done }
