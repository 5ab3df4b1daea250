workflow: seed
description: Make the two source databases, which in production are other people's.
tasks:
  shop: { sql: { connection: shop, file: sources/shop.sql } }
  erp: { sql: { connection: erp, file: sources/erp.sql } }
