library_sources += files('batch.c', 'calendar.c', 'cell.c', 'date.c', 'date_column.c',
  'dialect_json.c', 'matrix.c', 'matrix_labels.c', 'missing_code.c', 'numbers.c', 'records.c',
  'running_total.c', 'table.c', 'table_lookup.c', 'write.c')
