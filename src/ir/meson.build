library_sources += files('distribution_info.c', 'ir.c')
