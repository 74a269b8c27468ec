/* What a run had fixed, and what it took from outside. */
#include "loader.h"
#include "tracer/text.h"

#include <string.h>

enum { MOST_UNPINNED = 50, HASH_DIGITS = 16 };

static struct profile_run *latest_run(const struct profile *profile)
{
    return profile->runs->pdata[profile->runs->len - 1];
}

void profile_add_unpinned(struct profile *profile, const char *input)
{
    GPtrArray *unpinned = latest_run(profile)->unpinned;
    const char *text = store_intern(profile, unpinned->len < MOST_UNPINNED ? input : "and more");
    if (!g_ptr_array_find(unpinned, text, NULL))
        g_ptr_array_add(unpinned, (void *)text);
}

void profile_note_environment(struct profile *profile, char *const *variables)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (; *variables; variables++)
        g_checksum_update(checksum, (const guchar *)*variables, (gssize)strlen(*variables) + 1);
    g_autofree char *hash = g_strndup(g_checksum_get_string(checksum), HASH_DIGITS);
    latest_run(profile)->environment = store_intern(profile, hash);
}

void pinning_to_json(const struct profile_run *run, json_t *object)
{
    const struct pinning *pinning = &run->pinning;
    if (run->environment)
        json_object_set_new(object, "environment", json_string(run->environment));
    if (pinning->cpu != CPU_HOST)
        json_object_set_new(object, "cpu_level", json_string(cpu_level_name(pinning->cpu)));
    if (!pinning->repeatable)
        return;
    json_t *unpinned = json_array();
    for (guint i = 0; i < run->unpinned->len; i++)
        json_array_append_new(unpinned, text_json(run->unpinned->pdata[i]));
    json_object_set_new(object, "repeatable",
                        json_pack("{sI ss sI so}", "seed", (json_int_t)pinning->seed, "cpu",
                                  cpu_level_name(pinning->cpu), "epoch", (json_int_t)pinning->epoch,
                                  "unpinned", unpinned));
}

bool load_pinning(struct profile *profile, const json_t *item)
{
    struct profile_run *run = latest_run(profile);
    const char *environment = NULL, *level = NULL;
    json_int_t seed = 0, epoch = 0;
    json_t *repeatable = member_of(item, "repeatable"),
           *unpinned = member_of(repeatable, "unpinned");
    if (json_unpack((json_t *)item, "{s?s s?s}", "environment", &environment, "cpu_level",
                    &level) != 0 ||
        (repeatable && json_unpack(repeatable, "{sI sI}", "seed", &seed, "epoch", &epoch) != 0) ||
        (repeatable && !unpinned))
        return false;
    run->environment = store_intern(profile, environment);
    run->pinning = (struct pinning){CPU_HOST, unpinned != NULL, (uint64_t)seed, epoch};
    for (size_t i = 0; i < json_array_size(unpinned); i++) {
        const char *text = json_string_value(json_array_get(unpinned, i));
        if (!text)
            return false;
        profile_add_unpinned(profile, text);
    }
    return !level || cpu_level_parse(level, &run->pinning.cpu, NULL);
}
