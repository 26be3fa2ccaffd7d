libprof_sources += files('decoder.cpp', 'order.cpp')
