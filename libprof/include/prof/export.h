#ifndef PROF_EXPORT_H
#define PROF_EXPORT_H

/* Marks the installed API. Every other symbol is hidden. */
#define PROF_API __attribute__((visibility("default")))

#endif
