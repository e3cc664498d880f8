cli_sources = files('arguments.c', 'commands.c', 'display.c', 'main.c', 'ranks.c')
mpi = dependency('mpi', language: 'c', required: get_option('mpi'), include_type: 'system')
cli_libraries = [dependency('popt'), mpi]
cli_flags = mpi.found() ? ['-DSKUA_WITH_MPI'] : []
