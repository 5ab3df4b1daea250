workflow: payments
description: Uses each component of plugins/payments.ts.
tasks:
  days:
    replicate: { from: calendar, to: warehouse, tables: [days] }
  load:
    session: m_payments
  enough:
    after: [load]
    expect_rows: { connection: warehouse, table: payments, at_least: 2 }
  share:
    after: [enough]
    flow: share
