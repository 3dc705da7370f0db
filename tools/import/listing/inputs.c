/* Checks the files that were named, and walks the directories. */
#include "tools/import/listing/inputs.h"

#include "tools/import/input/file_name.h"
#include "tools/import/listing/unpack.h"

#include <dirent.h>
#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <unistd.h>

struct search {
    struct inputs *inputs;
    struct problem *problem;
    struct buffer database; /* a struct stat for the database's directory, and one for each of its files */
    const char *rejects_path;
    struct stat rejects; /* the file of --rejects; zero unless it is a regular file */
    char decimal;
    bool is_only_path;
    struct passed_over passed; /* in the current directory */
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

/* Looking into every file of a large folder would be slow, as would decompressing many. The writer of one pipe may wait
 * for another to be read to its end. */
static bool may_be_archive(const struct search *search, const struct input *input)
{
    if (search->is_only_path && !input->found)
        return true;
    if (!S_ISREG(input->file.st_mode))
        return false;
    return !input->path || !file_name_suggests_text(input->path) ||
           (!input->found && !file_name_suggests_compression(input->path));
}

static import_status add_input(struct search *search, const char *path, const struct stat *file, bool found)
{
    if (is_of_database(search, file))
        return PROBLEM(search->problem, IMPORT_BAD_OPTION,
                       "'%s' is a file of the database itself; to copy points, use export", path ? path : "-");
    if (S_ISREG(file->st_mode) && is_same_file(file, &search->rejects))
        return PROBLEM(search->problem, IMPORT_BAD_OPTION,
                       "--rejects would overwrite the input '%s'; name another file, or remove that one",
                       search->rejects_path);
    if (path && access(path, R_OK) != 0)
        return refuse_path(search, path, errno);

    struct input *input = inputs_add(search->inputs, path, path ? file_name_stem(path) : slice_of("stdin"));
    if (!input)
        return PROBLEM_NO_MEMORY(search->problem);
    input->file = *file;
    input->found = found;
    return may_be_archive(search, input) ? unpack_last(search->inputs, search->decimal, search->problem) : IMPORT_OK;
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static import_status visit(struct search *search, FTS *walk, FTSENT *entry)
{
    const struct stat *file = entry->fts_statp;
    int type = entry->fts_info;

    if (entry->fts_level > FTS_ROOTLEVEL && file_name_is_hidden(entry->fts_name)) {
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
    passed_over_add(&search->passed, entry->fts_name);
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
    search->passed = (struct passed_over){0};
    while (status == IMPORT_OK) {
        errno = 0;
        FTSENT *entry = fts_read(walk);
        if (!entry) {
            status = errno != 0 ? refuse_path(search, path, errno) : IMPORT_OK;
            break;
        }
        status = visit(search, walk, entry);
    }
    passed_over_note(&search->passed, search->inputs, path);
    if (status == IMPORT_OK && search->inputs->count == count_before)
        status = PROBLEM(search->problem, IMPORT_FAILED,
                         "'%s' holds no .csv, .txt, .log or other data file; name the files themselves", path);

    fts_close(walk);
    return status;
}

static import_status inputs_total(struct inputs *inputs, struct problem *problem)
{
    for (const struct input *input = inputs->items; input < inputs->items + inputs->count; input++) {
        if (!name_index_add(&inputs->stems, slice_of(input->stem), &(uint32_t){0}))
            return PROBLEM_NO_MEMORY(problem);
        inputs->bytes += S_ISREG(input->file.st_mode) ? (uint64_t)input->file.st_size : 0;
        inputs->has_stream |= !S_ISREG(input->file.st_mode);
    }
    return IMPORT_OK;
}

import_status inputs_find(struct inputs *inputs, const char *const *paths, size_t count, const char *database,
                          const char *rejects, char decimal, struct problem *problem)
{
    struct search search = {
        .inputs = inputs, .problem = problem, .rejects_path = rejects, .decimal = decimal, .is_only_path = count == 1};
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
    return status == IMPORT_OK ? inputs_total(inputs, problem) : status;
}
