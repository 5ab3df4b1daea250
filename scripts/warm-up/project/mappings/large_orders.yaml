mapping: large_orders
steps:
  orders: { source: { file: in/orders.csv } }
  large: { from: orders, filter: total > 10 }
  out: { from: large, target: { file: large.csv } }
