/* Checks the files that were named, and walks the directories. */
#include "tools/cli/inputs.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static cli_status refuse_path(const char *path, int error)
{
    return FAIL(CLI_FAILED, "cannot read '%s': %s; check the path and its permissions", path, strerror(error));
}

static cli_status add_input(struct inputs *inputs, const char *path, const struct stat *file)
{
    if (path && access(path, R_OK) != 0)
        return refuse_path(path, errno);

    struct input *items = realloc(inputs->items, (inputs->count + 1) * sizeof *items);
    if (!items)
        return FAIL_NO_MEMORY();
    inputs->items = items;

    char *copy = path ? strdup(path) : NULL;
    if (path && !copy)
        return FAIL_NO_MEMORY();
    items[inputs->count++] = (struct input){copy, *file};
    if (S_ISREG(file->st_mode))
        inputs->bytes += (uint64_t)file->st_size;
    else
        inputs->has_stream = true;
    return CLI_OK;
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static cli_status visit(struct inputs *inputs, FTS *walk, FTSENT *entry, size_t *passed_over)
{
    const char *name = entry->fts_name;
    int type = entry->fts_info;

    if (entry->fts_level > FTS_ROOTLEVEL && name[0] == '.') {
        fts_set(walk, entry, FTS_SKIP);
        return CLI_OK;
    }
    if (type == FTS_DNR || type == FTS_ERR || type == FTS_NS)
        return refuse_path(entry->fts_path, entry->fts_errno);
    if (type == FTS_D || type == FTS_DP || type == FTS_DC)
        return CLI_OK;
    if (fnmatch("*.csv", name, FNM_CASEFOLD) == 0 || fnmatch("*.csv.gz", name, FNM_CASEFOLD) == 0)
        return add_input(inputs, entry->fts_path, entry->fts_statp);
    ++*passed_over;
    return CLI_OK;
}

static cli_status add_directory(struct inputs *inputs, const char *path)
{
    char *roots[] = {(char *)path, NULL};
    size_t count_before = inputs->count, passed_over = 0;
    cli_status status = CLI_OK;

    FTS *walk = fts_open(roots, FTS_LOGICAL, compare_names);
    if (!walk)
        return refuse_path(path, errno);
    while (status == CLI_OK) {
        errno = 0;
        FTSENT *entry = fts_read(walk);
        if (!entry) {
            status = errno != 0 ? refuse_path(path, errno) : CLI_OK;
            break;
        }
        status = visit(inputs, walk, entry, &passed_over);
    }
    if (status == CLI_OK && inputs->count == count_before)
        status = FAIL(CLI_FAILED, "'%s' holds no .csv or .csv.gz file; name the files themselves", path);
    if (status == CLI_OK && passed_over > 0)
        report("%s: passing over %zu file%s not named .csv or .csv.gz", path, passed_over, plural(passed_over));

    fts_close(walk);
    return status;
}

cli_status inputs_find(struct inputs *inputs, const struct words *operands)
{
    cli_status status = CLI_OK;

    *inputs = (struct inputs){0};
    for (size_t i = 0; status == CLI_OK && i < operands->count; i++) {
        const char *path = operands->items[i];
        bool is_stdin = strcmp(path, "-") == 0;
        struct stat file;

        if ((is_stdin ? fstat(STDIN_FILENO, &file) : stat(path, &file)) != 0)
            status = refuse_path(path, errno);
        else if (is_stdin)
            status = add_input(inputs, NULL, &file);
        else
            status = S_ISDIR(file.st_mode) ? add_directory(inputs, path) : add_input(inputs, path, &file);
    }
    return status;
}

bool inputs_include(const struct inputs *inputs, const char *path)
{
    struct stat file;

    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->items[i].file.st_dev == file.st_dev && inputs->items[i].file.st_ino == file.st_ino)
            return true;
    return false;
}

void inputs_free(struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        free(inputs->items[i].path);
    free(inputs->items);
}
