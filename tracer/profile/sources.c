/* Records the state of source files, so that a later change can be noticed. */
#include "store.h"

#include <sys/stat.h>

enum { SOURCE_MAX_SIZE = 64 << 20 };

char *source_digest(const char *path)
{
    struct stat status;
    g_autofree char *text = NULL;
    size_t size = 0;
    /* Files of /proc look regular and empty, and reading one may never end. */
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > SOURCE_MAX_SIZE ||
        (status.st_size > 0 && !g_file_get_contents(path, &text, &size, NULL)))
        return NULL;
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)text, size);
}

static bool is_newer(const char *path, const char *other_path)
{
    struct stat one;
    struct stat other;
    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_mtime > other.st_mtime;
}

void store_digest_sources(struct profile *profile)
{
    for (uint32_t i = 0; i < profile->sources->len; i++) {
        struct stored_source *source = profile->sources->pdata[i];
        if (!source->object || source->public.sha256)
            continue;
        g_autofree char *digest = source_digest(source->public.path);
        source->public.sha256 = store_intern(profile, digest);
        source->public.stale = digest && is_newer(source->public.path, source->object->path);
    }
}
