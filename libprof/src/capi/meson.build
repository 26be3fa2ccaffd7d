libprof_sources += files('counters.cpp', 'regions.cpp', 'self_profile.cpp', 'session.cpp', 'status.cpp')
