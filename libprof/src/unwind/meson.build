libprof_sources += files('expression.cpp', 'rules.cpp', 'walker.cpp')
