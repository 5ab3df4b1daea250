workflow: load_customers
description: Keep every version of each customer, from one day's extract. Run it with --param day=2024-01-01, then 02 and 03.
variables:
  day: { type: string, required: true }
tasks:
  table:
    sql:
      connection: warehouse
      query: |
        CREATE TABLE IF NOT EXISTS dim_customer (
          customer_key bigint PRIMARY KEY,
          customer_id integer NOT NULL,
          name text NOT NULL,
          city text,
          valid_from date NOT NULL,
          valid_to date)
  s_customers:
    after: [table]
    session:
      mapping: m_customer_history
      with:
        as_of: TO_DATE($$day, 'YYYY-MM-DD')
        $InputFile1: "'data/customers-' || $$day || '.csv'"
