cli_sources += files(
  'machine.cpp',
  'printer.cpp',
  'run.cpp',
  'settings.cpp',
  'stat.cpp',
  'statistics.cpp',
  'summary.cpp',
  'text.cpp',
)
