flow: share
description: Copy the data files to shared/, without their account numbers.
enabled: false
processors:
  get:
    get_file: { input_directory: data, keep_source_file: true }
    routes: { success: mask }
  mask:
    mask_accounts: { visible: 4 }
    routes: { success: save, clean: save }
  save:
    put_file: { directory: shared, conflict_resolution_strategy: replace }
    routes: { success: end }
