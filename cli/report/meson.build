cli_sources += files(
  'filter_options.cpp',
  'findings.cpp',
  'json.cpp',
  'layout.cpp',
  'report.cpp',
  'request.cpp',
  'text.cpp',
  'tree_text.cpp',
)
