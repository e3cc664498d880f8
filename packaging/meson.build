# What is installed beside the program and the library.
share = get_option('datadir')
manual = share / 'doc/skua'

install_data('skua.bash', rename: 'skua', install_dir: share / 'bash-completion/completions')
install_subdir('editor', install_dir: share / 'skua')
install_subdir('../docs', install_dir: manual)
install_data('../CHANGELOG.md', '../examples/c/own_likelihood.c',
  charts['d3.LICENSE'], charts['plot.LICENSE'], install_dir: manual)

if not meson.is_cross_build()
  custom_target(output: 'skua.1', input: 'skua.1.in', capture: true,
    command: [find_program('make-man'), '@INPUT@', skua_program],
    install: true, install_dir: get_option('mandir') / 'man1')
endif
