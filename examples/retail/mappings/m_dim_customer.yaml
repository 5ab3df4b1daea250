mapping: m_dim_customer
description: One row for each customer, with a tidy name and the name of the region.
steps:
  customers:
    source: { file: accepted/*.csv }
  tidy:
    from: customers
    expression:
      name: INITCAP(LTRIM(RTRIM(name)))
  located:
    from: tidy
    lookup: { connection: warehouse, table: regions, on: region, returns: [region_name] }
  dimension:
    from: located
    target:
      connection: warehouse
      table: dim_customer
      mode: upsert
      key: [customer_id]
      columns: [customer_id, name, region_name]
