workflow: daily
description: Take in the customer files and copy two databases, side by side. Then build the dimension and check it.
schedule: { cron: "0 6 * * *" }
tasks:
  files:
    flow: intake
  orders:
    replicate:
      from: shop
      to: warehouse
      tables:
        orders: { mode: incremental, cursor: id }
  regions:
    replicate: { from: erp, to: warehouse, tables: [regions] }

  dimension:
    after: [files, regions]
    session: m_dim_customer
  count:
    after: [dimension, orders]
    sql:
      connection: warehouse
      query: SELECT count(*) AS strays FROM orders WHERE customer_id NOT IN (SELECT customer_id FROM dim_customer)
  any_strays:
    after: [count]
    decision: $count.strays > 0
  alert:
    after: { any_strays: $any_strays.Condition }
    email:
      connection: mail
      to: data@example.com
      subject: "Orders with no known customer: {pipeline:strays}"
      body: Look in refused/ for a file that was set aside. The attached log says why.
      attach_log: [files]
