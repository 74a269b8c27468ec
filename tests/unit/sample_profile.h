/* A small profile whose every figure can be worked out on paper. */
#ifndef TESTS_SAMPLE_PROFILE_H
#define TESTS_SAMPLE_PROFILE_H

#include "tracer/report.h"

/* The first process's main thread goes 10 times round a loop, and its second thread 5 times:
 *
 *     0x1000  mov    (%rdi),%rax          once a thread
 *     0x1003  addpd  %xmm1,%xmm0          the loop
 *     0x1007  mulss  %xmm1,%xmm0
 *     0x100b  jne    0x1003
 *
 * A second process runs `rep movsb` at 0x2000 twice, over 100 bytes in all. */
enum { SAMPLE_INSTRUCTIONS = 2 + 3 * 15 + 2 };

struct profile *sample_profile(const char *command);

/* Adds something of all that --cache-sim, --call-graph and --per-call collect. */
void add_sample_extras(struct profile *profile);

/* A profile with a run, one object of generated code, and the thread and process numbered 0. */
struct profile *profile_with_thread(const char *command);

/* The report that `options`, as a shell would split them, ask for. The caller frees it. */
char *report_text(struct profile *profile, const char *options, const struct style *style);

#endif
