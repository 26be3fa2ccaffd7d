libprof_sources += files(
  'binary.cpp',
  'call_frames.cpp',
  'call_targets.cpp',
  'debug_files.cpp',
  'debug_info.cpp',
  'elf_file.cpp',
  'jit_symbols.cpp',
  'kernel_symbols.cpp',
  'plt.cpp',
  'symbol_table.cpp',
  'unit_index.cpp',
)
libprof_deps += [dependency('libelf'), dependency('libdw'), dependency('liblzma'), zlib_dep, zstd_dep]
