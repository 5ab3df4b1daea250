workflow: tables
connections: { files: "file:in/", shop: "sqlite:shop.db" }
tasks:
  load: { replicate: { from: files, to: shop, tables: [orders] } }
  count: { after: [load], sql: { connection: shop, query: "SELECT count(*) AS orders FROM [orders]" } }
  export: { after: [count], replicate: { from: shop, to: "file:out/", tables: [orders] } }
