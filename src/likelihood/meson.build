library_sources += files('threaded.c')
