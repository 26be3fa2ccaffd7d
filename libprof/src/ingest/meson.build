libprof_sources += files(
  'address_space.cpp',
  'code_module.cpp',
  'file_module.cpp',
  'importer.cpp',
  'ingest.cpp',
  'jit_module.cpp',
  'kernel_code.cpp',
  'line_worker.cpp',
  'module_catalog.cpp',
  'stack_builder.cpp',
  'tasks.cpp',
)
