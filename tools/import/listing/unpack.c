/* Copies the members of archives, and the sheets of workbooks as text, into the spool. Each can then be read in any
 * order and more than once, even if it came through a pipe or lies deep in a compressed tar archive. */
#include "tools/import/listing/unpack.h"

#include "tools/import/formats/xlsx/workbook.h"
#include "tools/import/input/archive_reader.h"
#include "tools/import/input/file_name.h"
#include "tools/import/input/signature.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* A file for every hour of ten years. With names of the longest kind, their inputs take some 200 MB. */
#define MEMBERS_MAX 100000
#define MEMBER_PATH_BYTES_MAX 1024

/* Enough for a workbook in a zip archive in a tar archive, and one more. */
#define NESTING_MAX 4

/* Several times the first block of any compression, after which a pipe has shown what it holds. */
#define HEAD_BYTES_MAX ((size_t)8 << 20)

#define COPY_BYTES ((size_t)128 * 1024)

struct unpacking {
    struct inputs *inputs;
    struct spool *spool;
    struct problem *problem;
    tsdb_snappy *snappy;
    char decimal;

    struct buffer path;        /* of the file in hand, through all the archives around it */
    size_t outer_length;       /* of the outermost file's path */
    const struct source *pipe; /* the outermost file, if it is a pipe */
    size_t depth, members;
};

/* A file whose first bytes have been read and decompressed. */
struct opened {
    struct extent extent;
    struct source source;
    struct buffer start;
};

static struct slice text_of(const struct buffer *buffer)
{
    return (struct slice){buffer->bytes, buffer->length};
}

/* Leaves the outermost file unread. */
static import_status refuse_limit(struct unpacking *unpacking, const char *what, int limit, const char *unit)
{
    unpacking->spool->expansion.is_excessive = true;
    return PROBLEM(unpacking->problem, IMPORT_BAD_FILE, "%s the limit of %d %s; extract the files", what, limit, unit);
}

static import_status path_extend(struct unpacking *unpacking, const char *name)
{
    while (name[0] == '/' || (name[0] == '.' && name[1] == '/'))
        name++;
    buffer_add_format(&unpacking->path, "/%s", name);
    if (unpacking->path.failed)
        return PROBLEM_NO_MEMORY(unpacking->problem);
    if (unpacking->path.length - unpacking->outer_length > MEMBER_PATH_BYTES_MAX)
        return refuse_limit(unpacking, "a member's path passes", MEMBER_PATH_BYTES_MAX, "bytes");
    return ++unpacking->members > MEMBERS_MAX ? refuse_limit(unpacking, "the archive passes", MEMBERS_MAX, "members")
                                              : IMPORT_OK;
}

/* Adds an input at the current path: for an extent, or with NULL for the failure that the problem describes. */
static import_status member_add(struct unpacking *unpacking, struct slice stem, const struct extent *extent)
{
    struct input *input = inputs_add(unpacking->inputs, buffer_text(&unpacking->path), stem);

    if (!input)
        return PROBLEM_NO_MEMORY(unpacking->problem);
    input->found = true;
    input->file.st_mode = S_IFREG;
    if (!extent) {
        input->refusal = input->unpacking_failure = strdup(unpacking->problem->text);
        return input->refusal ? IMPORT_OK : PROBLEM_NO_MEMORY(unpacking->problem);
    }
    input->is_open = true;
    input->extent = *extent;
    input->file.st_size = (off_t)extent->length;
    return IMPORT_OK;
}

static struct slice path_stem(struct unpacking *unpacking)
{
    return file_name_stem(buffer_text(&unpacking->path));
}

static bool is_member_fault(const struct unpacking *unpacking, import_status status)
{
    return status == IMPORT_BAD_FILE && !unpacking->spool->expansion.is_excessive;
}

/* ---- Workbooks --------------------------------------------------------------------------------------------------- */

/* The stem of one sheet among several is the workbook's, a slash and the sheet's name. */
static import_status sheet_add(struct unpacking *unpacking, const struct sheet *sheet, bool is_alone)
{
    struct buffer stem = {0};
    struct slice own = path_stem(unpacking);

    buffer_add(&stem, own.bytes, own.length);
    if (!is_alone)
        buffer_add_format(&stem, "/%s", sheet->name);

    import_status status = stem.failed ? PROBLEM_NO_MEMORY(unpacking->problem) : path_extend(unpacking, sheet->name);
    if (status == IMPORT_OK && sheet->failure)
        problem_describe(unpacking->problem, "%s", sheet->failure);
    if (status == IMPORT_OK)
        status = member_add(unpacking, text_of(&stem), sheet->failure ? NULL : &sheet->text);
    if (status == IMPORT_OK)
        unpacking->inputs->items[unpacking->inputs->count - 1].is_sheet = true;
    buffer_free(&stem);
    return status;
}

static import_status workbook_unpack(struct unpacking *unpacking, struct extent extent)
{
    struct workbook workbook;
    size_t length = unpacking->path.length, tables = 0;
    import_status status = workbook_read(&workbook, extent, unpacking->decimal, unpacking->spool, unpacking->problem);

    for (size_t i = 0; i < workbook.count; i++)
        tables += !workbook.sheets[i].omission;
    for (size_t i = 0; status == IMPORT_OK && i < workbook.count; i++) {
        const struct sheet *sheet = &workbook.sheets[i];

        if (sheet->omission)
            buffer_add_format(&unpacking->inputs->notes, "%s: passing over the sheet '%.*s%s', which %s%c",
                              buffer_text(&unpacking->path), EXCERPT(slice_of(sheet->name)), sheet->omission, 0);
        else
            status = sheet_add(unpacking, sheet, tables == 1);
        unpacking->path.length = length;
    }
    workbook_free(&workbook);
    return status;
}

/* ---- Archives ---------------------------------------------------------------------------------------------------- */

static import_status opened_begin(struct unpacking *unpacking, struct opened *file, struct buffer *head)
{
    import_status status = IMPORT_OK;

    source_begin(&file->source, file->extent, unpacking->snappy);
    file->source.allows_binary = true;
    file->source.copy = head;

    /* A whole line shows that a slow pipe holds no tar archive. */
    while (status == IMPORT_OK && file->start.length < ARCHIVE_SIGNATURE_BYTES &&
           !strchr(buffer_text(&file->start), '\n') && (!head || head->length < HEAD_BYTES_MAX))
        status = source_read(&file->source, &file->start, ARCHIVE_SIGNATURE_BYTES, unpacking->problem);
    file->source.copy = NULL;
    return status == IMPORT_END ? IMPORT_OK : status;
}

static void opened_free(struct opened *file)
{
    source_free(&file->source);
    buffer_free(&file->start);
}

static bool is_archive(struct slice start)
{
    return signature_is_zip(start) || signature_is_tar(start);
}

/* Copies `bytes` to a new extent of the spool, and after them the rest of a member or else of a source. */
static import_status copy(struct unpacking *unpacking, bool compresses, struct buffer *bytes,
                          struct archive_reader *reader, struct source *source)
{
    import_status status = spool_begin(unpacking->spool, compresses, unpacking->problem);

    while (status == IMPORT_OK) {
        if (unpacking->pipe)
            unpacking->spool->expansion.packed = unpacking->pipe->position;
        status = spool_add(unpacking->spool, text_of(bytes), unpacking->problem);
        bytes->length = 0;
        if (status == IMPORT_OK)
            status = reader ? archive_reader_read(reader, bytes)
                            : source_read(source, bytes, COPY_BYTES, unpacking->problem);
    }
    return status == IMPORT_END ? spool_end(unpacking->spool, unpacking->problem) : status;
}

static import_status archive_unpack(struct unpacking *unpacking, struct opened *file);

/* A member that is compressed or is an archive is unpacked in turn, so that all its layers count against one limit. */
/* NOLINTNEXTLINE(misc-no-recursion): archive_unpack bounds the depth */
static import_status member_unpack(struct unpacking *unpacking, struct archive_reader *reader)
{
    struct opened file = {0};
    import_status status = archive_reader_read(reader, &file.start);
    bool is_packed = signature_is_zip(text_of(&file.start)) || compression_detect(text_of(&file.start));
    bool has_layers = is_packed || signature_is_tar(text_of(&file.start));

    if (status == IMPORT_OK || status == IMPORT_END)
        status = copy(unpacking, !is_packed, &file.start, reader, NULL);
    file.extent = unpacking->spool->extent;
    if (status == IMPORT_OK && has_layers)
        status = opened_begin(unpacking, &file, NULL);
    if (status == IMPORT_OK && is_archive(text_of(&file.start))) {
        status = archive_unpack(unpacking, &file);
    } else {
        if (status == IMPORT_OK && has_layers)
            status = copy(unpacking, true, &file.start, NULL, &file.source);
        if (status == IMPORT_OK)
            status = member_add(unpacking, path_stem(unpacking), &unpacking->spool->extent);
    }
    opened_free(&file);
    return status;
}

/* NOLINTNEXTLINE(misc-no-recursion): archive_unpack bounds the depth */
static import_status members_unpack(struct unpacking *unpacking, struct archive_reader *reader)
{
    size_t length = unpacking->path.length;
    struct passed_over passed = {0};
    import_status status = IMPORT_OK;

    while (status == IMPORT_OK && (status = archive_reader_next(reader)) == IMPORT_OK) {
        const char *name = buffer_text(&reader->name);

        status = path_extend(unpacking, name);
        if (status == IMPORT_OK && reader->kind != MEMBER_FOLDER && !file_name_is_hidden(name)) {
            if (reader->kind == MEMBER_FILE && file_name_suggests_data(name))
                status = member_unpack(unpacking, reader);
            else
                passed_over_add(&passed, name + file_name_folder(name).length);
        }
        if (is_member_fault(unpacking, status) && reader->failure == IMPORT_OK)
            status = member_add(unpacking, path_stem(unpacking), NULL);
        unpacking->path.length = length;
    }
    passed_over_note(&passed, unpacking->inputs, buffer_text(&unpacking->path));
    return status == IMPORT_END ? IMPORT_OK : status;
}

/* Looks through the names of a zip archive's members, for the one that every Office document has. */
static import_status zip_survey(struct unpacking *unpacking, struct extent extent, bool *is_document)
{
    struct archive_reader reader;
    import_status status = archive_reader_open_zip(&reader, extent, unpacking->problem);

    while (status == IMPORT_OK && (status = archive_reader_next(&reader)) == IMPORT_OK) {
        *is_document |= slice_is_word(text_of(&reader.name), "[Content_Types].xml");
        if (reader.count == 1 && slice_is_word(text_of(&reader.name), "mimetype"))
            status = PROBLEM(unpacking->problem, IMPORT_BAD_FILE,
                             "this is an OpenDocument file, such as .ods; save it as .xlsx or CSV");
        if (unpacking->members + reader.count > MEMBERS_MAX)
            status = refuse_limit(unpacking, "the archive passes", MEMBERS_MAX, "members");
    }
    archive_reader_close(&reader);
    return status == IMPORT_END ? IMPORT_OK : status;
}

static int paths_compare(const void *left, const void *right)
{
    const struct input *a = left, *b = right;
    int order = strcmp(a->path, b->path);

    return order ? order : (a->extent.offset > b->extent.offset) - (a->extent.offset < b->extent.offset);
}

/* Adds no input if it fails: the checksum of a compressed tar archive comes last, and covers every member. */
/* NOLINTNEXTLINE(misc-no-recursion): it bounds the depth */
static import_status archive_unpack(struct unpacking *unpacking, struct opened *file)
{
    struct inputs *inputs = unpacking->inputs;
    size_t first = inputs->count;
    struct archive_reader reader = {0};
    bool is_zip = signature_is_zip(text_of(&file->start)), is_document = false;
    import_status status = IMPORT_OK;

    if (unpacking->depth == NESTING_MAX)
        return refuse_limit(unpacking, "archives are nested beyond", NESTING_MAX, "levels");

    /* A zip archive lists its members at its end. */
    if (is_zip && (file->extent.length == 0 || file->source.compression)) {
        status = copy(unpacking, false, &file->start, NULL, &file->source);
        file->extent = unpacking->spool->extent;
    }
    if (status == IMPORT_OK && is_zip)
        status = zip_survey(unpacking, file->extent, &is_document);
    if (status == IMPORT_OK && !is_document)
        status = is_zip ? archive_reader_open_zip(&reader, file->extent, unpacking->problem)
                        : archive_reader_open_tar(&reader, &file->source, text_of(&file->start), unpacking->problem);
    unpacking->depth++;
    if (status == IMPORT_OK)
        status = is_document ? workbook_unpack(unpacking, file->extent) : members_unpack(unpacking, &reader);
    unpacking->depth--;
    archive_reader_close(&reader);

    if (status != IMPORT_OK)
        inputs_truncate(inputs, first);
    else if (!is_document)
        qsort(inputs->items + first, inputs->count - first, sizeof *inputs->items, paths_compare);
    return status;
}

/* ---- The outermost file ------------------------------------------------------------------------------------------ */

static import_status outermost_unpack(struct unpacking *unpacking, struct opened *file)
{
    struct inputs *inputs = unpacking->inputs;
    struct input outer = inputs->items[--inputs->count];
    size_t first = inputs->count, notes = inputs->notes.length;

    buffer_add_text(&unpacking->path, input_name(&outer));
    free(outer.path);
    free(outer.stem);
    unpacking->outer_length = unpacking->path.length;
    unpacking->pipe = file->source.seekable ? NULL : &file->source;
    unpacking->spool->expansion = (struct expansion){.packed = (uint64_t)outer.file.st_size};

    import_status status = archive_unpack(unpacking, file);
    if (status == IMPORT_BAD_FILE)
        inputs->notes.length = notes;
    if (status == IMPORT_OK && inputs->count == first && !outer.found)
        status = PROBLEM(unpacking->problem, IMPORT_BAD_FILE,
                         "it holds no sheet of readings, and no .csv, .txt, .log or other data file");
    return status == IMPORT_BAD_FILE ? member_add(unpacking, path_stem(unpacking), NULL) : status;
}

import_status unpack_last(struct inputs *inputs, char decimal, struct problem *problem)
{
    struct unpacking unpacking = {.inputs = inputs, .spool = &inputs->spool, .problem = problem, .decimal = decimal};
    struct input *input = &inputs->items[inputs->count - 1];
    int descriptor = input->path ? open(input->path, O_RDONLY | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    bool is_pipe = !S_ISREG(input->file.st_mode);
    struct opened file = {
        .extent = {descriptor, .length = input->path && !is_pipe ? (uint64_t)input->file.st_size : 0}};

    /* If the file cannot be opened or decompressed, reading it will say so. */
    if (descriptor < 0)
        return IMPORT_OK;
    (void)tsdb_snappy_open(&(tsdb_options){.size = sizeof(tsdb_options), .device = TSDB_DEVICE_CPU}, &unpacking.snappy);
    import_status status = opened_begin(&unpacking, &file, is_pipe ? &inputs->head : NULL);
    if (status == IMPORT_OK && is_archive(text_of(&file.start))) {
        status = outermost_unpack(&unpacking, &file);
    } else if (is_pipe) {
        input->is_open = true;
        input->extent = (struct extent){descriptor, .head = text_of(&inputs->head)};
        descriptor = -1;
    }
    if (descriptor >= 0)
        close(descriptor);
    opened_free(&file);
    tsdb_snappy_close(unpacking.snappy);
    buffer_free(&unpacking.path);
    if (inputs->head.failed || unpacking.path.failed)
        return PROBLEM_NO_MEMORY(problem);
    return status == IMPORT_FAILED ? status : IMPORT_OK;
}
