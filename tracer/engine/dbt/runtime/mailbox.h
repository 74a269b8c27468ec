/* The tracer's side of the waiting routine. */
#ifndef DBT_RUNTIME_MAILBOX_H
#define DBT_RUNTIME_MAILBOX_H

#include "dbt/cache/cache.h"

void mailbox_open(struct cache *cache);
/* Keeps waiting threads from making system calls that the program's own rules forbid. */
void mailbox_obey_call_rules(struct cache *cache);
void mailbox_close(struct cache *cache);
/* Answers each waiting thread, or stops it if that takes ptrace. False if none had asked. */
bool mailbox_serve(struct cache *cache);
/* Lets a thread that asks wake the tracer. */
void mailbox_doze(struct cache *cache, struct sleep *sleep);

#endif
