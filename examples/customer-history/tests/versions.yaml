test: a change closes one version and opens the next
run: load_customers
params: { day: 2024-01-01 }
given:
  copy: data
expect:
  tables:
    warehouse: { dim_customer: 3 }
followed_by:
  - params: { day: 2024-01-02 }
    expect:
      tables:
        warehouse:
          dim_customer: |
            customer_id, city,  valid_from, valid_to
            1,           Leeds, 2024-01-01, 2024-01-02
            1,           Hull,  2024-01-02,
            2,           York,  2024-01-01,
            3,           ,      2024-01-01,
            4,           Bath,  2024-01-02,
