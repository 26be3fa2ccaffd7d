formats_sources += files(
  'byte_stream.cpp',
  'description.cpp',
  'event_names.cpp',
  'reader.cpp',
  'records.cpp',
  'tracing_data.cpp',
)
formats_deps += zstd_dep
