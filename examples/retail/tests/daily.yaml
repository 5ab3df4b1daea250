test: a bad file is set aside and reported, and loads once it is mended
run: daily
given:
  files:
    inbox/north.csv: |
      customer_id,name,region
      1,harbour bakery,N
    inbox/west.csv: |
      customer_id,name,region
      four,Orchard Supply,W
  tables:
    shop:
      orders:
        key: id
        rows:
          - { id: 1, customer_id: 1, total: 19.90 }
          - { id: 2, customer_id: 4, total: 42.00 }
    erp:
      regions: |
        region,region_name
        N,North
        W,West
expect:
  routes:
    intake/check.failure:
      - attributes: { filename: west.csv }
  files: { accepted: [north.csv], refused: [west.csv] }
  tables:
    warehouse:
      dim_customer:
        - { customer_id: 1, name: Harbour Bakery, region_name: North }
  mail:
    - subject: "Orders with no known customer: 1"
      attachments:
        files.log: { contains: four }
followed_by:
  - given:
      files:
        inbox/west.csv: |
          customer_id,name,region
          4,Orchard Supply,W
    expect:
      tasks: { alert: NOTSTARTED }
      tables:
        warehouse: { dim_customer: 2, orders: 2 }
      mail: []
