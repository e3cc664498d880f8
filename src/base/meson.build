library_sources += files('arena.c', 'error.c', 'file.c', 'memory_limit.c', 'pool.c',
  'serializer.c', 'system.c', 'text.c')
