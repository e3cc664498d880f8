library_sources += files('cache.c', 'cost.c', 'emit.c', 'emit_float32_events.c',
  'emit_operation.c', 'emit_stages.c', 'kernel.c', 'native.c', 'toolchain.c')
library_sources += custom_target(output: 'runtime_headers.c', depfile: 'runtime_headers.d',
  command: [embed, 'runtime_headers', meson.project_source_root() / 'src',
    'runtime/*.h', 'runtime/*/*.h'])
