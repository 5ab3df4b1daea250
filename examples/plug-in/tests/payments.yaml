test: unsound accounts are left out, and the shared copy is masked
run: payments
connections:
  calendar: { url: "calendar:2025", weekend: [Sat, Sun] }
given:
  copy: data
expect:
  tasks:
    enough: { outputs: { rows: 2 } }
  tables:
    warehouse:
      payments: [{ id: 1 }, { id: 3 }]
      SELECT count(*) AS working FROM days WHERE is_working: [{ working: 261 }]
  files:
    shared/payments.csv: { contains: "1,…5432,120.50", lacks: WEST }
