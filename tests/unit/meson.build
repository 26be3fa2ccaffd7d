unit_sources = files(
  'counters_test.cpp',
  'events_test.cpp',
  'main.cpp',
  'analysis_test.cpp',
  'memory_test.cpp',
  'names_test.cpp',
  'pipeline_test.cpp',
  'unwind_test.cpp',
  'storage_test.cpp',
)

# Linked statically, so that tests reach private code.
unit_tests = executable(
  'unit_tests',
  unit_sources,
  cpp_args: ['-O0'],
  include_directories: [libprof_public, libprof_private, formats_public, formats_private],
  link_with: libformats.get_static_lib(),
  # Whole, or the shared library that libformats names would supply a second copy, deaf to the tests' seams.
  link_whole: libprof.get_static_lib(),
  dependencies: [libprof_deps, formats_deps, dependency('boost', modules: ['unit_test_framework'])],
)
test('unit', unit_tests, args: ['--report_level=short'], timeout: 600, verbose: true)

# Lets tests/replay hold private code against readelf and llvm-symbolizer.
executable(
  'binary_probe',
  'binary_probe.cpp',
  include_directories: [libprof_public, libprof_private],
  link_with: libprof.get_static_lib(),
  dependencies: libprof_deps,
)
