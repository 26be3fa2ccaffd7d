libprof_sources += files('complete.cpp', 'describer.cpp', 'line_finder.cpp', 'locate.cpp', 'symbolizer.cpp')
