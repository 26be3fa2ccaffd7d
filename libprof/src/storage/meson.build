libprof_sources += files(
  'chunk.cpp',
  'chunk_reader.cpp',
  'chunk_writer.cpp',
  'description_chunks.cpp',
  'loading.cpp',
  'output_file.cpp',
  'reader.cpp',
  'sample_chunks.cpp',
  'stack_chunks.cpp',
  'symbol_chunks.cpp',
  'writer.cpp',
)
libprof_deps += [zlib_dep, zstd_dep]
