/* Feeds an observer with what the threads run. All of this does nothing if there is none. */
#ifndef ENGINE_STREAM_H
#define ENGINE_STREAM_H

#include "thread.h"
#include "tracer/recording.h"

enum stream_note {
    NOTE_REGION_OPENED,
    NOTE_REGION_CLOSING,
    NOTE_HANDLER_ENTERED,
    NOTE_HANDLER_LEFT,
    NOTE_THREAD_LEAVING,
};

void stream_before_step(struct thread *thread);
/* Only for an instruction that is counted. */
void stream_after_step(struct thread *thread, const struct block_counts *counts);
void stream_note(struct thread *thread, enum stream_note note);
/* For the first thread of a forked process. */
void stream_inherit(struct thread *child, const struct thread *parent);
/* With every thread stopped. */
void stream_flush(struct engine *engine);
void stream_close(struct engine *engine);

#endif
