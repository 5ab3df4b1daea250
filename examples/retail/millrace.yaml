connections:
  shop: sqlite:shop.db # in production: postgres://reader:{secret:SHOP}@host/shop
  erp: duckdb:erp.duckdb
  warehouse: duckdb:warehouse.duckdb
  mail: file:outbox/ # a folder of .eml files; in production, smtp://host:587
