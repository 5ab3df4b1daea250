mapping: m_payments
description: Keep the payments whose account number is sound.
steps:
  payments: { source: { file: data/payments.csv } }
  sound: { from: payments, filter: IS_IBAN(account) }
  out: { from: sound, target: { connection: warehouse, table: payments, mode: replace } }
