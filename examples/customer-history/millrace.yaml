connections:
  warehouse: "{secret:WAREHOUSE_URL}" # postgres://user:password@host/database, in the environment or in .env
