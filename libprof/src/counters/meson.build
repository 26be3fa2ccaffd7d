libprof_sources += files(
  'counter_set.cpp',
  'counters.cpp',
  'group.cpp',
  'metrics.cpp',
  'opening.cpp',
  'region_report.cpp',
  'regions.cpp',
  'usage.cpp',
)
libprof_deps += json_dep.partial_dependency(compile_args: true, includes: true)
