# Only the folders that the targets reach, since instrumented code is slow to compile.
fuzzed_folders = [
  'libprof/src/analysis',
  'libprof/src/base',
  'libprof/src/binary',
  'libprof/src/events',
  'libprof/src/ingest',
  'libprof/src/model',
  'libprof/src/storage',
  'libprof/src/symbolize',
  'libprof/src/unwind',
  'libprof/src/wire',
  'formats/perfdata',
]
fuzzed_sources = files('../../formats/input.cpp', '../../formats/read.cpp', 'check_profile.cpp')
foreach folder : fuzzed_folders
  found = run_command('find', meson.project_source_root() / folder, '-name', '*.cpp', check: true)
  fuzzed_sources += files(found.stdout().strip().split('\n'))
endforeach

fuzz_settings = {
  'include_directories': [libprof_public, libprof_private, formats_public, formats_private],
  'dependencies': [libprof_deps, formats_deps],
  'cpp_args': ['-fsanitize=fuzzer-no-link,address,undefined', '-fno-sanitize-recover=all', '-gline-tables-only'],
}
fuzzed = static_library('fuzzed', fuzzed_sources, kwargs: fuzz_settings)

fuzzers = []
foreach name : ['cfi_expression', 'event_grammar', 'perf_data', 'recording']
  fuzzers += executable(
    name,
    name + '.cpp',
    link_with: fuzzed,
    link_args: '-fsanitize=fuzzer,address,undefined',
    kwargs: fuzz_settings,
  )
endforeach
alias_target('fuzzers', fuzzers)
