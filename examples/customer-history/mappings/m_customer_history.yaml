mapping: m_customer_history
description: A slowly changing dimension of type 2. A change closes the current version and opens a new one.
parameters:
  as_of: { type: date, required: true }
steps:
  extract:
    source:
      file: $InputFile1
      columns: { customer_id: integer, name: string, city: string }
  current:
    from: extract
    lookup:
      connection: warehouse
      table: dim_customer
      where: valid_to IS NULL
      on: customer_id
      returns: { current_key: customer_key, current_name: name, current_city: city }
  versions:
    from: current
    route:
      new: ISNULL(current_key)
      # DECODE takes two NULLs to be equal.
      changed: NOT ISNULL(current_key) AND (name <> current_name OR DECODE(city, current_city, FALSE, TRUE))

  closed:
    from: versions.changed
    expression: { customer_key: current_key, valid_to: $$as_of }
  to_update:
    from: closed
    update_strategy: DD_UPDATE
  close:
    from: to_update
    target:
      connection: warehouse
      table: dim_customer
      columns: { customer_key: bigint, valid_to: date }

  arriving:
    from: [versions.new, versions.changed]
    union:
  keyed:
    from: arriving
    sequence: customer_key
  opened:
    from: keyed
    expression: { valid_from: $$as_of }
  open:
    from: opened
    target:
      connection: warehouse
      table: dim_customer
      columns: { customer_key: bigint, customer_id: integer, name: string, city: string, valid_from: date }
