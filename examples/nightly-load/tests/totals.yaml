test: totals leave out small invoices, and join the spellings of a country
run: m_totals
params: { min_total: 5 }
given:
  rows:
    invoices:
      - { BillingCountry: " france", Total: 10.10 }
      - { BillingCountry: "France ", Total: 20.20 }
      - { BillingCountry: Japan, Total: 12.00 }
      - { BillingCountry: Japan, Total: 0.99 }
expect:
  rows:
    large: 3
    out:
      in_order:
        - { Country: FRANCE, Amount: 30.30, Invoices: 2 }
        - { Country: JAPAN, Amount: 12.00, Invoices: 1 }
