/* Checks the files that were named, and walks the directories. */
#include "tools/import/input/inputs.h"

#include "tools/import/input/file_name.h"

#include <dirent.h>
#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <unistd.h>

/* Enough to show what kinds they are, on one line. */
#define PASSED_OVER_NAMED 5

struct search {
    struct inputs *inputs;
    struct problem *problem;
    struct buffer database; /* a struct stat for the database's directory, and one for each of its files */
    const char *rejects_path;
    struct stat rejects; /* the file of --rejects; zero unless it is a regular file */

    size_t passed_over; /* files skipped in the current directory */
    struct buffer passed_names;
};

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Lists the database's own files, to keep them out of an import and safe from --rejects. */
static void database_list(struct search *search, const char *path)
{
    DIR *directory = opendir(path);
    struct stat file;

    if (!directory)
        return;
    for (const struct dirent *entry = readdir(directory); entry; entry = readdir(directory)) {
        const char *ending = strrchr(entry->d_name, '.');
        if (ending && strcmp(ending, ".mdb") == 0 && fstatat(dirfd(directory), entry->d_name, &file, 0) == 0)
            buffer_add(&search->database, &file, sizeof file);
    }
    if (search->database.length > 0 && fstat(dirfd(directory), &file) == 0)
        buffer_add(&search->database, &file, sizeof file);
    closedir(directory);
}

static bool is_of_database(const struct search *search, const struct stat *file)
{
    const struct stat *own = (const void *)search->database.bytes;

    for (size_t i = 0; i < search->database.length / sizeof *own; i++)
        if (is_same_file(&own[i], file))
            return true;
    return false;
}

static import_status refuse_path(struct search *search, const char *path, int error)
{
    return PROBLEM(search->problem, IMPORT_FAILED, "cannot read '%s': %s; check the path and its permissions", path,
                   strerror(error));
}

static import_status add_input(struct search *search, const char *path, const struct stat *file, bool found)
{
    struct inputs *inputs = search->inputs;
    struct slice stem = path ? file_name_stem(path) : slice_of("stdin");
    uint32_t number = 0;

    if (is_of_database(search, file))
        return PROBLEM(search->problem, IMPORT_BAD_OPTION,
                       "'%s' is a file of the database itself; to copy points, use export", path ? path : "-");
    if (S_ISREG(file->st_mode) && is_same_file(file, &search->rejects))
        return PROBLEM(search->problem, IMPORT_BAD_OPTION,
                       "--rejects would overwrite the input '%s'; name another file, or remove that one",
                       search->rejects_path);
    if (path && access(path, R_OK) != 0)
        return refuse_path(search, path, errno);
    if (inputs->count == inputs->capacity) {
        struct input *items = reallocarray(inputs->items, 2 * inputs->count + 1, sizeof *items);
        if (!items)
            return PROBLEM_NO_MEMORY(search->problem);
        inputs->items = items;
        inputs->capacity = 2 * inputs->count + 1;
    }

    struct input *input = &inputs->items[inputs->count++];
    *input = (struct input){
        .path = path ? strdup(path) : NULL, .file = *file, .found = found, .stem = strndup(stem.bytes, stem.length)};
    if ((path && !input->path) || !input->stem || !name_index_add(&inputs->stems, stem, &number))
        return PROBLEM_NO_MEMORY(search->problem);
    if (S_ISREG(file->st_mode))
        inputs->bytes += (uint64_t)file->st_size;
    else
        inputs->has_stream = true;
    return IMPORT_OK;
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static import_status visit(struct search *search, FTS *walk, FTSENT *entry)
{
    const struct stat *file = entry->fts_statp;
    int type = entry->fts_info;

    if (entry->fts_level > FTS_ROOTLEVEL && entry->fts_name[0] == '.') {
        fts_set(walk, entry, FTS_SKIP);
        return IMPORT_OK;
    }
    if (type == FTS_DNR || type == FTS_ERR || type == FTS_NS)
        return refuse_path(search, entry->fts_path, entry->fts_errno);
    if (is_of_database(search, file))
        fts_set(walk, entry, FTS_SKIP);
    if (type == FTS_D || type == FTS_DP || type == FTS_DC || is_of_database(search, file))
        return IMPORT_OK;

    /* A --rejects file that is not empty may hold corrected rows or be a mistyped input, so add_input refuses it. */
    if (is_same_file(file, &search->rejects) && file->st_size == 0)
        return IMPORT_OK;
    if (type != FTS_DEFAULT && file_name_suggests_data(entry->fts_name))
        return add_input(search, entry->fts_path, file, true);
    if (search->passed_over++ < PASSED_OVER_NAMED)
        buffer_add_format(&search->passed_names, "%s%s", search->passed_over > 1 ? ", " : "", entry->fts_name);
    return IMPORT_OK;
}

static import_status add_directory(struct search *search, const char *path)
{
    char *roots[] = {(char *)path, NULL};
    size_t count_before = search->inputs->count;
    import_status status = IMPORT_OK;

    FTS *walk = fts_open(roots, FTS_LOGICAL, compare_names);
    if (!walk)
        return refuse_path(search, path, errno);
    search->passed_over = search->passed_names.length = 0;
    while (status == IMPORT_OK) {
        errno = 0;
        FTSENT *entry = fts_read(walk);
        if (!entry) {
            status = errno != 0 ? refuse_path(search, path, errno) : IMPORT_OK;
            break;
        }
        status = visit(search, walk, entry);
    }
    if (status == IMPORT_OK && search->passed_over > 0)
        buffer_add_format(&search->inputs->notes, "%s: passing over %zu file%s not named as data: %s%s%c", path,
                          search->passed_over, plural(search->passed_over), buffer_text(&search->passed_names),
                          search->passed_over > PASSED_OVER_NAMED ? " and so on" : "", 0);
    if (status == IMPORT_OK && search->inputs->count == count_before)
        status = PROBLEM(search->problem, IMPORT_FAILED,
                         "'%s' holds no .csv, .txt, .log or other data file; name the files themselves", path);

    fts_close(walk);
    return status;
}

import_status inputs_find(struct inputs *inputs, const char *const *paths, size_t count, const char *database,
                          const char *rejects, struct problem *problem)
{
    struct search search = {.inputs = inputs, .problem = problem, .rejects_path = rejects};
    struct stat file;

    *inputs = (struct inputs){0};
    database_list(&search, database);
    if (rejects && stat(rejects, &file) == 0 && S_ISREG(file.st_mode))
        search.rejects = file;

    import_status status = search.database.failed ? PROBLEM_NO_MEMORY(problem) : IMPORT_OK;
    if (status == IMPORT_OK && is_of_database(&search, &search.rejects))
        status = PROBLEM(problem, IMPORT_BAD_OPTION,
                         "--rejects would overwrite '%s', a file of the database; name another file", rejects);
    for (size_t i = 0; status == IMPORT_OK && i < count; i++) {
        const char *path = paths[i];
        bool is_stdin = strcmp(path, "-") == 0;

        if ((is_stdin ? fstat(STDIN_FILENO, &file) : stat(path, &file)) != 0)
            status = refuse_path(&search, path, errno);
        else if (is_stdin || !S_ISDIR(file.st_mode))
            status = add_input(&search, is_stdin ? NULL : path, &file, false);
        else
            status = add_directory(&search, path);
    }
    buffer_free(&search.database);
    buffer_free(&search.passed_names);
    return status;
}

void inputs_free(struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        free(inputs->items[i].path);
        free(inputs->items[i].stem);
        free(inputs->items[i].tag);
    }
    free(inputs->items);
    name_index_free(&inputs->stems);
    buffer_free(&inputs->notes);
}
