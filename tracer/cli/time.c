/* optally time: how many cycles a call takes, or the whole program. */
#include "cli.h"
#include "rerun.h"

#include "tracer/choice.h"
#include "tracer/files.h"
#include "tracer/time_report.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static const struct usage usage = {
    .command = "time",
    .operands = "[--] PROGRAM [ARG...]",
    .summary = "Measures the cycles that each call of a function takes, at native speed, and its\n"
               "CPI. Without a region it gives the whole program's CPI. Reports on stderr.",
    .examples = "  optally time -f hash_key ./app\n"
                "  optally time --marks --skip 1000 ./app\n"
                "  optally time --start solve.c:40 --stop solve.c:52 --static ./app\n"
                "  optally time -f lookup -p 4121 --duration 5\n"
                "  optally time --format json -o cpi.json gzip -c notes.txt\n",
    .runs_program = true,
};

static const struct time_format {
    const char *name;
    void (*write)(const struct time_report *report, FILE *out, const struct style *style);
    bool carries_notes;
} formats[] = {{"text", time_report_write_text, false}, {"json", time_report_write_json, true}};

struct time_options {
    struct scope_options scope;
    char *format_name, *output;
    const struct time_format *format;
    gboolean analyse, rerun, no_rerun;
};

struct session {
    const struct time_options *options;
    char **program;
    struct input *input; /* NULL if there can be no second run */
    struct run_result timed, second;
    bool counted_again;
    struct time_report report;
};

/* A program that reads the report from stderr must find nothing else of ours there. */
static bool holds_warnings(const struct time_options *options)
{
    return options->format->carries_notes && !options->output;
}

static G_GNUC_PRINTF(2, 3) void note(struct session *session, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    profile_add_note(session->timed.profile, message);
    if (g_hash_table_add(session->timed.said, message) && !holds_warnings(session->options))
        print_warning(message);
}

static double seconds_between(struct timeval from, struct timeval to)
{
    return (double)(to.tv_sec - from.tv_sec) + (double)(to.tv_usec - from.tv_usec) / G_USEC_PER_SEC;
}

static bool run_timed(struct session *session, struct timing *timing, GError **error)
{
    struct run_request request = {
        .options = &session->options->scope,
        .program = session->program,
        .timing = timing,
        .no_progress = true,
        .hold_warnings = holds_warnings(session->options),
    };
    bool whole = !scope_has_regions(&session->options->scope.scope);
    if (whole && !timing_calibrate_here(timing, error))
        return false;
    struct rusage before, after;
    getrusage(RUSAGE_CHILDREN, &before);
    bool ok = run_scope(&request, &session->timed, error);
    getrusage(RUSAGE_CHILDREN, &after);
    if (whole)
        timing_calibrate_here(timing, NULL);
    if (session->input)
        input_stop_recording(session->input);
    session->report.profile = session->timed.profile;
    session->report.user_seconds = seconds_between(before.ru_utime, after.ru_utime);
    session->report.system_seconds = seconds_between(before.ru_stime, after.ru_stime);
    session->report.calibrated = timing_clock(timing, &session->report.clock);
    return ok;
}

static GArray *gather_regions(const struct time_report *report, const struct timing *timing)
{
    const GPtrArray *regions = profile_regions(report->profile);
    GArray *timed = g_array_new(false, false, sizeof(struct timed_region));
    for (guint i = 0; i < regions->len; i++) {
        struct timed_region region = {.region = regions->pdata[i]};
        timing_region(timing, &report->clock, i, &region.timing);
        if (region.timing.counted_calls && !region.timing.some_too_long) {
            region.counting = COUNTED_ON_OTHER_CALLS;
            region.counted_calls = region.timing.counted_calls;
            region.counted_instructions = region.timing.instructions;
        }
        g_array_append_val(timed, region);
    }
    return timed;
}

#define FOR_EACH_REGION(each, report)                                                              \
    for (guint index = 0; (report)->regions && index < (report)->regions->len; index++)            \
        for (struct timed_region * (each) =                                                        \
                 &g_array_index((report)->regions, struct timed_region, index);                    \
             each; (each) = NULL)

static bool lacks_counts(const struct time_report *report)
{
    FOR_EACH_REGION(region, report)
    if (region->region->counts.calls && region->counting == COUNTED_NOWHERE)
        return true;
    return !report->regions;
}

static const struct profile_run *run_of(const struct run_result *result)
{
    return profile_runs(result->profile)->pdata[0];
}

static void take_region_counts(struct session *session)
{
    const GPtrArray *again = profile_regions(session->second.profile);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < again->len; i++) {
        struct profile_region *region = again->pdata[i];
        g_hash_table_insert(by_name, (char *)region->name, &region->counts);
    }
    FOR_EACH_REGION(region, &session->report)
    {
        const struct region_counts *counts = g_hash_table_lookup(by_name, region->region->name);
        uint64_t calls = counts ? counts->calls : 0;
        if (calls != region->region->counts.calls)
            note(session,
                 "%s had %s calls in the second run and %s in the first, so its "
                 "instructions per call may not be those that were timed",
                 region->region->name, text_number(calls).text,
                 text_number(region->region->counts.calls).text);
        if (!calls)
            continue;
        region->counting = COUNTED_IN_SECOND_RUN;
        region->counted_calls = calls;
        region->counted_instructions = counts->instructions;
    }
}

static void add_instructions(const struct counted_instruction *instruction, void *sum)
{
    *(uint64_t *)sum += instruction->counts.runs;
}

static void count_in_second_run(struct session *session)
{
    if (!session->options->rerun)
        note(session,
             "the program runs a second time to count %s, with the same input and its "
             "output discarded; --no-rerun prevents that",
             session->report.regions ? "calls that are too few or too long to count in one run"
                                     : "its instructions");
    struct run_request request = {.options = &session->options->scope,
                                  .program = session->program,
                                  .no_progress = true,
                                  .hold_warnings = true};
    g_autoptr(GError) error = NULL;
    if (!rerun(&request, session->input, &session->second, &error)) {
        note(session, "the second run gives no count: %s", error->message);
    } else if (session->second.exit_status != session->timed.exit_status) {
        note(session,
             "the second run gives no count: it ended with status %d and the first with "
             "%d; undo what a run changes, in a script that optally starts",
             session->second.exit_status, session->timed.exit_status);
    } else {
        session->counted_again = true;
        take_region_counts(session);
        profile_walk(session->second.profile, 0, add_instructions, &session->report.instructions);
    }
}

static bool was_cut_short(const struct profile_run *run)
{
    const int by_hand[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGKILL};
    for (size_t i = 0; i < G_N_ELEMENTS(by_hand); i++)
        if (run->ending == RUN_KILLED && run->status == by_hand[i])
            return true;
    return run->ending == RUN_UNFINISHED;
}

static void count_what_is_missing(struct session *session)
{
    if (!lacks_counts(&session->report))
        return;
    if (session->options->scope.pid)
        note(session, "some calls are too few or too long to count while timing, so they have no "
                      "CPI; `optally count` with the same options gives their instructions");
    else if (session->input && was_cut_short(run_of(&session->timed)))
        note(session, "the program was interrupted, so it is not run again to count instructions");
    else if (session->input)
        count_in_second_run(session);
}

/* Each of these is said only where it matters to the mean. */
static void note_distortions(struct session *session, const struct timed_region *region)
{
    enum { CYCLES_PER_PASS = 15, CYCLES_PER_STOP = 200000, MATTERS_FROM = 20 /* a twentieth */ };
    enum { FEW_CALLS = 5 };
    const struct region_timing *timing = &region->timing;
    const char *name = region->region->name;
    uint64_t calls = region->region->counts.calls;
    uint64_t missing = calls - MIN(calls, timing->timed_calls + timing->stepped_calls);
    if (timing->nested_passes * CYCLES_PER_PASS * MATTERS_FROM > timing->cycles.mean &&
        timing->nested_passes >= 0.5)
        note(session,
             "a call of %s passes %.0f more probes on average, which is not subtracted "
             "and adds roughly %d cycles each; time fewer or larger regions",
             name, timing->nested_passes, CYCLES_PER_PASS);
    if (timing->timed_calls && timing->timed_calls < FEW_CALLS &&
        timing->uncertainty * MATTERS_FROM > timing->cycles.mean)
        note(session, "%s ran too seldom to warm the caches or resolve its time; call it in a loop",
             name);
    if (timing->stopped_calls > timing->outliers &&
        (double)(timing->stopped_calls - timing->outliers) * CYCLES_PER_STOP * MATTERS_FROM >
            timing->cycles.mean * (double)timing->timed_calls)
        note(session,
             "optally had to stop %s during %s of its timed calls, for a signal, a thread "
             "or a library, and their times include that",
             name, text_number(timing->stopped_calls).text);
    if (missing * MATTERS_FROM > calls)
        note(session,
             "%s of the calls of %s were not seen to end, and have no time; --start and "
             "--stop can time a part that does end",
             text_number(missing).text, name);
}

static void note_coarse_user_time(struct session *session)
{
    const double enough_seconds = 0.1;
    if (!session->report.regions && session->report.user_seconds < enough_seconds)
        note(session, "the kernel tells user time from system time by sampling every few "
                      "milliseconds, so the CPI of so short a run is rough");
}

static void analyse(struct session *session)
{
    struct run_result *counted = session->counted_again ? &session->second : &session->timed;
    g_autoptr(GError) error = NULL;
    if (!mca_analyse(counted->profile, &session->report.analysis, &error))
        note(session, "%s", error->message);
    else if (session->report.analysis.blocks->len == 0)
        note(session, "--static has no block to analyse, since none was counted");
}

static bool deliver(const struct session *session, GError **error)
{
    const struct time_options *options = session->options;
    if (!holds_warnings(options))
        print_notes(profile_notes(session->timed.profile), session->timed.said);
    struct style style = options->output ? (struct style){0} : style_for(STDERR_FILENO);
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    options->format->write(&session->report, out, &style);
    fclose(out);
    g_autofree char *path =
        options->output ? output_name(options->output, session->timed.pid, error) : NULL;
    bool ok = options->output
                  ? path && file_replace(path, text, size, error)
                  : fwrite(text, 1, size, stderr) == size ||
                        fail(error, "cannot write the report: %s; use -o FILE", g_strerror(errno));
    free(text);
    return ok;
}

static bool has_calls(const struct time_report *report)
{
    FOR_EACH_REGION(region, report)
    if (region->region->counts.calls)
        return true;
    return false;
}

static bool measure(struct session *session, struct timing *timing, GError **error)
{
    const struct time_options *options = session->options;
    bool ok = run_timed(session, timing, error);
    if (session->timed.profile && scope_has_regions(&options->scope.scope))
        session->report.regions = gather_regions(&session->report, timing);
    if (!ok && !has_calls(&session->report))
        return false;
    FOR_EACH_REGION(region, &session->report)
    note_distortions(session, region);
    note_coarse_user_time(session);
    if (ok)
        count_what_is_missing(session);
    if (options->analyse)
        analyse(session);
    return deliver(session, ok ? error : NULL) && ok;
}

static int time_program(const struct time_options *options, char **program)
{
    g_autoptr(GError) error = NULL;
    struct timing *timing = timing_new(!options->rerun, &error);
    if (!timing)
        return complain(error);
    struct session session = {.options = options, .program = program};
    if (!options->no_rerun && !options->scope.pid)
        session.input = input_remember();
    int status = measure(&session, timing, &error) ? session.timed.exit_status : complain(error);
    static_analysis_clear(&session.report.analysis);
    g_clear_pointer(&session.report.regions, g_array_unref);
    g_clear_pointer(&session.input, input_free);
    run_result_clear(&session.timed);
    run_result_clear(&session.second);
    timing_free(timing);
    return status;
}

static bool check_options(struct time_options *options, char **program, GError **error)
{
    const struct scope_options *scope = &options->scope;
    int format = choose("format", options->format_name ? options->format_name : formats[0].name,
                        formats, G_N_ELEMENTS(formats), sizeof *formats, error);
    if (format < 0 || !scope_options_check(scope, program, error))
        return false;
    options->format = &formats[format];
    if (scope->scope.all_threads)
        return fail(error, "a call's time is that of its own thread; leave --all-threads out");
    if (options->rerun && options->no_rerun)
        return fail(error, "--rerun and --no-rerun contradict each other; give one of them");
    if (scope->pid && options->rerun)
        return fail(error, "a process that is attached to cannot be run again; leave --rerun out");
    if (scope->pid && !scope_has_regions(&scope->scope))
        return fail(error, "a whole program's CPI takes two runs, which -p cannot give; add -f, "
                           "--start or --marks");
    return !options->output || output_check(options->output, *program, error);
}

int command_time(int argc, char **argv)
{
    struct time_options options = {.scope.collects_nothing = true};
    const GOptionEntry entries[] = {
        {"static", 0, 0, G_OPTION_ARG_NONE, &options.analyse,
         "Have llvm-mca analyse the hottest blocks", NULL},
        {"rerun", 0, 0, G_OPTION_ARG_NONE, &options.rerun,
         "Time every call, and count them all in a second run", NULL},
        {"no-rerun", 0, 0, G_OPTION_ARG_NONE, &options.no_rerun,
         "Never run the program twice, even if that costs the CPI", NULL},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &options.format_name, "text or json", "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options.output,
         "Write the report to FILE; expands %p, %h and %q{VARIABLE}", "FILE"},
        G_OPTION_ENTRY_NULL,
    };
    GOptionGroup *groups[] = {
        scope_option_group(&options.scope, (const char *[]){"all-threads", NULL}), NULL};
    g_autoptr(GError) error = NULL;
    char **program = parse_arguments(&usage, entries, groups, argc, argv, &error);
    bool ready = program && check_options(&options, program, &error);
    int status = ready ? time_program(&options, program) : complain(error);
    scope_options_clear(&options.scope);
    g_free(options.format_name);
    g_free(options.output);
    return status;
}
