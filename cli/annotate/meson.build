cli_sources += files('annotate.cpp', 'choose.cpp', 'json.cpp', 'text.cpp')
