/* Takes a core through a batch: it interprets each record's plan, until that has run often enough
 * to be compiled. */
#ifndef MODEL_PLAN_RUNNER_H
#define MODEL_PLAN_RUNNER_H

#include "cache_core.h"

struct plan_runner *plan_runner_new(void);
/* Frees the plans too. */
void plan_runner_free(struct plan_runner *runner);
/* With the core's runner. Nothing may be undecided before; the batch's last record is afterwards.
 */
void plan_runner_run(struct core *core, struct stream_batch *batch);

#endif
