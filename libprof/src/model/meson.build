libprof_sources += files('explain.cpp', 'names.cpp', 'samples.cpp')
libprof_deps += [cpp.find_library('iberty', has_headers: 'libiberty/demangle.h')]
