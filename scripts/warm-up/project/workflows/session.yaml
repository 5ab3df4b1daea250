workflow: session
tasks:
  large: { session: large_orders }
