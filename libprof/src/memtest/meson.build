libprof_sources += files(
  'buffer.cpp',
  'loads.cpp',
  'machine.cpp',
  'profile.cpp',
  'steps.c',
  'sweep.cpp',
  'verdict.cpp',
  'workload.cpp',
)
