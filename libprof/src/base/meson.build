libprof_sources += files('error.cpp')
