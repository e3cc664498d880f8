project('skua', 'c', version: '0.1.0', license: 'GPL-3.0-or-later', meson_version: '>=0.61',
  default_options: ['c_std=c11', 'buildtype=debugoptimized', 'warning_level=2', 'libdir=lib'])

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE', '-ffp-contract=off', '-Wshadow', '-Wconversion', '-Wstrict-prototypes',
  '-Wmissing-prototypes', '-Wformat=2', '-Wvla', '-Wundef',
  '-DSKUA_VERSION="@0@"'.format(meson.project_version()), language: 'c')

includes = include_directories('include', 'src')
libraries = [
  dependency('gsl'), dependency('jansson'), dependency('libxxhash'), dependency('threads'),
  dependency('libcbor'), dependency('libutf8proc'),
  cc.find_library('csv'), cc.find_library('sleef'), cc.find_library('m'),
  cc.find_library('dl', required: false),
]

# The start of a custom_target's command; tools/embed.c says what follows.
embed = [executable('embed', 'tools/embed.c', c_args: '-D_GNU_SOURCE', native: true),
  '@OUTPUT@', '@DEPFILE@']

# Each layer uses only those before it.
layers = ['base', 'runtime', 'numeric', 'data', 'ir', 'lang', 'plan', 'graph', 'backend/cpu',
  'likelihood', 'filter', 'target', 'infer', 'analysis', 'store', 'report', 'cluster', 'api']
library_sources = []
foreach layer : layers
  subdir('src' / layer)
endforeach

# The report's chart libraries. Meson fetches them once; the source archive carries them.
charts = {}
foreach package : ['d3', 'plot']
  foreach name, file : subproject(package).get_variable('provides')
    charts += {name: configure_file(input: file, output: name, copy: true)}
  endforeach
endforeach
library_sources += custom_target(output: 'chart_libraries.c', depfile: 'chart_libraries.d',
  command: [embed, 'chart_libraries', meson.current_build_dir(), charts.keys()])

core = static_library('skua-core', library_sources, include_directories: includes,
  dependencies: libraries, gnu_symbol_visibility: 'hidden', pic: true)
core_dep = declare_dependency(link_with: core, include_directories: includes,
  dependencies: libraries)

libskua = library('skua', link_whole: core, dependencies: libraries,
  version: meson.project_version(), install: true)
install_headers('include/skua.h')
import('pkgconfig').generate(libskua, description: 'Particle MCMC for state-space models')
if not get_option('program')
  subdir_done()
endif

subdir('src/cli')
skua_program = executable('skua', cli_sources, c_args: cli_flags,
  dependencies: [core_dep, cli_libraries], install: true)
subdir('packaging')
executable('scaling', 'bench/scaling.c', dependencies: core_dep, build_by_default: false)
if dependency('cmocka', required: get_option('tests')).found()
  subdir('tests')
endif
