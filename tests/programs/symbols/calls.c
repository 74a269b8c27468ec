/* Ordinary C: a library call, an IFUNC, aliases, an inlined function and data. */
#include <stdio.h>
#include <string.h>

int table[10] = {1};
volatile int sink;

static inline __attribute__((always_inline)) void inner(int value)
{
    sink = value * 3; /* in inner */
}

static inline __attribute__((always_inline)) void middle(int value)
{
    inner(value + 1); /* calls inner */
    sink = value;
}

__attribute__((noinline)) void first(int value)
{
    middle(value); /* calls middle */
}

__attribute__((noinline)) static int sum(int count)
{
    int total = 0;
    /* before the loop */
    for (int i = 0; i < count; i++) /* the loop */
        total += table[i];
    inner(total);
    return total;
}

__attribute__((noinline)) int __internal_work(int value)
{
    return sum(value) + 1;
}
int work(int value) __attribute__((weak, alias("__internal_work")));
int work_alias(int value) __attribute__((alias("__internal_work")));
int job(int value) __attribute__((alias("__internal_work")));

static int implementation(void)
{
    return 0;
}

__attribute__((used)) static int (*resolve(void))(void)
{
    return implementation;
}
int chosen(void) __attribute__((ifunc("resolve")));

int main(int count, char **arguments)
{
    first(work(count) + (int)strlen(arguments[0]));
    puts(arguments[0]);
    return chosen();
}
