libprof_sources += files(
  'check.cpp',
  'mix.cpp',
  'profiler.cpp',
  'replay.cpp',
  'segment.cpp',
  'shim_path.cpp',
  'sites.cpp',
  'tally.cpp',
  'unseen.cpp',
  'variants.cpp',
)
libprof_sources += configure_file(
  output: 'install_paths.h',
  configuration: {
    'PROF_LIBDIR': '"@0@"'.format(get_option('libdir')),
    'PROF_PREFIX_LIBDIR': '"@0@"'.format(get_option('prefix') / get_option('libdir')),
  },
)
libprof_deps += [dependency('dl')]
