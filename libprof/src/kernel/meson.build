libprof_sources += files('command.cpp', 'open.cpp', 'refusal.cpp', 'system.cpp')
