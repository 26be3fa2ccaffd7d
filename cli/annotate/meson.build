cli_sources += files('annotate.cpp', 'annotation.cpp', 'choose.cpp', 'json.cpp', 'text.cpp')
