plugins: [plugins/payments.ts]
connections:
  calendar: { url: "calendar:2025", weekend: [Sat, Sun] }
  warehouse: duckdb:warehouse.duckdb
