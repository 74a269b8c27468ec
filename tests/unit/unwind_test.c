/* The test unwinds itself, and compares with the compiler's own idea of its frames. */
#include "tracer/unwind.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#include <cmocka.h>

enum { DEPTH = 3, ALL_FRAMES = 100 };

static struct unwind_request request;
static GArray *frames;
/* Of the recursion's levels, innermost first. */
static program_address return_addresses[DEPTH], frame_addresses[DEPTH];

static bool read_own_memory(void *context, program_address address, void *bytes, size_t size)
{
    (void)context;
    struct iovec local = {bytes, size};
    struct iovec remote = {(void *)address, size};
    return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static bool read_nothing(void *context, program_address address, void *bytes, size_t size)
{
    (void)context, (void)address, (void)bytes, (void)size;
    return false;
}

static __attribute__((noinline)) void take_backtrace(int unused)
{
    (void)unused;
    ucontext_t context;
    getcontext(&context);
    request.pc = (uint64_t)context.uc_mcontext.gregs[REG_RIP];
    request.gprs[GPR_RSP] = (uint64_t)context.uc_mcontext.gregs[REG_RSP];
    request.gprs[GPR_RBP] = (uint64_t)context.uc_mcontext.gregs[REG_RBP];
    frames = unwind_stack(&request, NULL);
}

static void signal_self(int unused)
{
    (void)unused;
    struct sigaction action = {.sa_handler = take_backtrace};
    sigaction(SIGUSR1, &action, NULL);
    (void)raise(SIGUSR1);
}

static __attribute__((noinline)) void descend(int level, void (*innermost)(int))
{
    if (level > 0)
        descend(level - 1, innermost);
    else
        innermost(0);
    return_addresses[level] = (program_address)__builtin_return_address(0);
    frame_addresses[level] = (program_address)__builtin_dwarf_cfa();
}

static int set_up(void **state)
{
    (void)state;
    request = (struct unwind_request){
        .pid = getpid(), .read_memory = read_own_memory, .most_frames = ALL_FRAMES};
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    g_clear_pointer(&frames, g_array_unref);
    return 0;
}

static const struct stack_frame *frame(guint index)
{
    assert_in_range(index, 0, frames->len - 1);
    return &g_array_index(frames, struct stack_frame, index);
}

static void assert_recursion_from(guint first)
{
    for (guint level = 0; level < DEPTH; level++) {
        const struct stack_frame *caller = frame(first + level + 1);
        assert_int_equal(frame(first + level)->frame_address, frame_addresses[level]);
        assert_int_equal(caller->gprs[GPR_RSP], frame_addresses[level]);
        assert_int_equal(caller->pc, return_addresses[level]);
        assert_int_equal(caller->place, caller->pc - 1);
        assert_false(caller->is_signal_frame);
    }
}

static void frames_are_the_compilers(void **state)
{
    (void)state;
    descend(DEPTH - 1, take_backtrace);
    assert_int_equal(frame(0)->place, request.pc);
    assert_recursion_from(1);
    assert_int_equal(frame(frames->len - 1)->frame_address, 0);
}

static void a_signal_frame_is_crossed(void **state)
{
    (void)state;
    descend(DEPTH - 1, signal_self);
    guint index = 1;
    while (!frame(index)->is_signal_frame)
        index++;
    index++;
    assert_false(frame(index)->is_signal_frame);
    assert_int_equal(frame(index)->place, frame(index)->pc);
    while (frame(index)->frame_address != frame_addresses[0])
        index++;
    assert_recursion_from(index);
}

static void the_limit_holds(void **state)
{
    (void)state;
    request.most_frames = 2;
    descend(DEPTH - 1, take_backtrace);
    assert_int_equal(frames->len, 2);
    assert_int_equal(frame(1)->frame_address, frame_addresses[0]);
}

static void an_unreadable_stack_has_one_frame(void **state)
{
    (void)state;
    request.read_memory = read_nothing;
    take_backtrace(0);
    assert_int_equal(frames->len, 1);
}

static void a_missing_process_is_an_error(void **state)
{
    (void)state;
    request.pid = INT32_MAX;
    g_autoptr(GError) error = NULL;
    assert_null(unwind_stack(&request, &error));
    assert_non_null(strstr(error->message, "cannot unwind"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(frames_are_the_compilers, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_signal_frame_is_crossed, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_limit_holds, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_unreadable_stack_has_one_frame, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_missing_process_is_an_error, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
