test: the nightly load
run: wf_nightly
now: 2025-03-01T02:00:00Z
param_file: nightly.par
stand_in:
  prepare.folders: succeeds
  s_totals:success: succeeds
cases:
  reports once the flag has come:
    given:
      copy: data/invoices.csv
      files:
        data/ready.flag: { after: 20m }
    expect:
      takes: 20m1s
      variables: { loaded: 2 }
      tasks: { nothing_loaded: NOTSTARTED }
      files: { data/ready.flag: null }
      mail:
        - to: data@example.com
          subject: 2 countries loaded
          attachments:
            totals.csv: { contains: "FRANCE,30.30,2" }
  gives up after an hour without it:
    expect:
      status: FAILED
      takes: 1h
      tasks: { prepare.flag: FAILED, s_totals: NOTSTARTED }
      mail: []
