library_sources += files('chains.c', 'checkpoint.c', 'checkpoint_1.c', 'column_name.c',
  'decimal.c', 'directory.c')
