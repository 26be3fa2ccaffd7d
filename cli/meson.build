cli_sources = files(
  'arguments.cpp',
  'convert.cpp',
  'diff.cpp',
  'calls/calls.cpp',
  'calls/findings.cpp',
  'calls/json.cpp',
  'calls/page.cpp',
  'help.cpp',
  'input.cpp',
  'interrupts.cpp',
  'list.cpp',
  'main.cpp',
  'memtest/json.cpp',
  'memtest/memtest.cpp',
  'memtest/page.cpp',
  'output.cpp',
  'record.cpp',
  'page_output.cpp',
  'page_text.cpp',
  'target.cpp',
  'terminal.cpp',
  'text_plot.cpp',
)
subdir('stat')
subdir('annotate')
subdir('report')
subdir('script')

# Relative, so that an installed tree can be moved.
bin_to_lib = ''
foreach folder : get_option('bindir').split('/')
  bin_to_lib += '../'
endforeach

prof_exe = executable(
  'prof',
  cli_sources,
  include_directories: libprof_private,
  dependencies: [formats_dep, fmt_dep, json_dep, threads_dep, dependency('boost', modules: ['program_options'])],
  install: true,
  install_rpath: '$ORIGIN' / bin_to_lib / get_option('libdir'),
)
