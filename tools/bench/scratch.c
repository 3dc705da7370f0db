/* Makes, opens and removes the scratch database. */
#include "tools/bench/scratch.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "codec_gpu/runtime/timing.h"
#include "tools/bench/bench.h"

static char scratch_path[PATH_MAX];

static int entry_remove(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void scratch_remove(void)
{
    if (*scratch_path)
        nftw(scratch_path, entry_remove, 2, FTW_DEPTH | FTW_PHYS);
    *scratch_path = '\0';
}

const char *scratch_make(void)
{
    static bool registered;

    (void)snprintf(scratch_path, sizeof scratch_path, "%s/tsdb-bench-XXXXXX", settings.directory);
    if (!mkdtemp(scratch_path)) {
        *scratch_path = '\0';
        die("cannot make a database in %s; name another folder with --dir", settings.directory);
    }
    registered = registered || atexit(scratch_remove) == 0;
    return scratch_path;
}

const char *scratch_folder(void)
{
    return scratch_path;
}

tsdb_db *scratch_handle_with(tsdb_options options)
{
    tsdb_db *db;

    options.size = sizeof options;
    options.threads = options.threads ? options.threads : settings.threads;
    must(tsdb_open(scratch_path, &options, &db));
    return db;
}

tsdb_db *scratch_handle(tsdb_device device)
{
    return scratch_handle_with((tsdb_options){.device = device});
}

tsdb_db *scratch_open(tsdb_device device)
{
    scratch_make();
    return scratch_handle(device);
}

tsdb_db *scratch_open_to_load(void)
{
    scratch_make();
    return scratch_handle_with(
        (tsdb_options){.device = settings_device(), .memory_bytes = LOAD_MEMORY_BYTES, .flags = TSDB_OPEN_NO_UPKEEP});
}

tsdb_db *scratch_reopen(tsdb_db *db)
{
    must(tsdb_close(db));
    return scratch_handle(settings_device());
}

void scratch_close(tsdb_db *db)
{
    must(tsdb_close(db));
    scratch_remove();
}

double upkeep_finish(tsdb_db *db)
{
    double start = clock_seconds();

    for (bool more = true; more;)
        must(tsdb_upkeep(db, &more));
    return clock_seconds() - start;
}
