test: sales
run: sales
now: 2025-03-01T02:00:00Z
given:
  tables:
    shop:
      Orders:
        - { id: 1, zip: "01234", total: 19.90 }
    erp:
      Stock:
        - { sku: A-1, on_hand: 12 }
stand_in:
  check:
    outputs: { batch: O'Hare 7, checked_by: test }
cases:
  stamps the orders with the batch:
    params: { region: us }
    expect:
      tables:
        warehouse:
          Orders:
            - { id: 1, zip: "01234", total: 19.90, region: us, batch: O'Hare 7 }
  stops the other branch when the orders fail:
    stand_in:
      orders: { takes: 1m, fails: The shop is down. }
      stock: { takes: 10m }
    expect:
      error: The shop is down.
      takes: 1m
      tasks: { orders: FAILED, stock: STOPPED, check: NOTSTARTED }
