libprof_sources += files(
  'calls.cpp',
  'cells.cpp',
  'compare.cpp',
  'filter.cpp',
  'function_names.cpp',
  'label_tree.cpp',
  'merge.cpp',
  'summarizer.cpp',
  'table.cpp',
  'templates.cpp',
  'warnings.cpp',
)
