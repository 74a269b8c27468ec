#include "stream.h"
void stream_before_step(struct thread *thread)
{
    (void)thread;
}
void stream_after_step(struct thread *thread, const struct block_counts *counts)
{
    (void)thread;
    (void)counts;
}
void stream_note(struct thread *thread, enum stream_note note)
{
    (void)thread;
    (void)note;
}
void stream_inherit(struct thread *child, const struct thread *parent)
{
    (void)child;
    (void)parent;
}
void stream_flush(struct engine *engine)
{
    (void)engine;
}
void stream_close(struct engine *engine)
{
    (void)engine;
}
