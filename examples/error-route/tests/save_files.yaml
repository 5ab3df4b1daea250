test: save_files
run: save_files
given:
  files:
    input/a.txt: first
cases:
  saves a file:
    given:
      files: { output/ }
    expect:
      files: { output/a.txt: first, input: [], errlog: [] }
  routes it aside when the folder is missing:
    expect:
      routes:
        save.success: 0
        save.failure:
          - attributes: { filename: a.txt, error.processor: save }
      files: { errlog/a.txt: first }
