# A project of its own. It uses an installed prof, or else a copy in subprojects/prof.
project('prof-examples', 'c', 'cpp', default_options: ['cpp_std=c++20'])

libprof = dependency('libprof', fallback: 'prof')
formats = dependency('libprof-formats', fallback: 'prof')

executable('count_in_c', 'count_in_c.c', dependencies: libprof)
executable('count_regions', 'count_regions.cpp', dependencies: libprof)
executable('sample_self', 'sample_self.cpp', dependencies: libprof)
executable('symbolize', 'symbolize.cpp', dependencies: libprof)
executable('walk_recording', 'walk_recording.cpp', dependencies: formats)
