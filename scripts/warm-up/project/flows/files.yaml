flow: files
processors:
  get: { get_file: { input_directory: out }, routes: { success: save } }
  save: { put_file: { directory: saved }, routes: { success: end } }
