/* Feeds libarchive, and checks what it leaves unchecked: memory, overlaps, and a tar archive that is cut. */
#include "tools/import/input/archive_reader.h"

#include "tools/text/utf8.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <iconv.h>
#include <locale.h>
#include <pthread.h>
#include <unistd.h>

#define PIECE_BYTES ((size_t)64 * 1024)

/* libarchive holds a zip archive's whole directory, in up to five times this much memory. */
#define DIRECTORY_BYTES_MAX ((uint64_t)32 << 20)

static la_ssize_t zip_read(struct archive *archive, void *context, const void **bytes)
{
    struct archive_reader *reader = context;
    uint64_t left = reader->position < reader->extent.length ? reader->extent.length - reader->position : 0;
    ssize_t count = TEMP_FAILURE_RETRY(pread(reader->extent.descriptor, reader->bytes.bytes,
                                             left < PIECE_BYTES ? left : PIECE_BYTES,
                                             (off_t)(reader->extent.offset + reader->position)));

    (void)archive;
    if (count < 0)
        reader->failure = PROBLEM(reader->problem, IMPORT_BAD_FILE, "cannot read: %s", strerror(errno));
    else if (reader->count == 0 && (reader->directory_bytes += (size_t)count) > DIRECTORY_BYTES_MAX)
        reader->failure = PROBLEM(reader->problem, IMPORT_BAD_FILE,
                                  "the archive's list of members passes the limit of %d MiB; extract the files",
                                  (int)(DIRECTORY_BYTES_MAX >> 20));
    else
        reader->position += (size_t)count;
    *bytes = reader->bytes.bytes;
    return reader->failure == IMPORT_OK ? count : ARCHIVE_FATAL;
}

static la_int64_t zip_seek(struct archive *archive, void *context, la_int64_t offset, int whence)
{
    struct archive_reader *reader = context;
    uint64_t origin = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? reader->position : reader->extent.length;

    (void)archive;
    if (origin + (uint64_t)offset > reader->extent.length)
        return ARCHIVE_FATAL;
    reader->position = origin + (uint64_t)offset;
    return (la_int64_t)reader->position;
}

static la_int64_t zip_skip(struct archive *archive, void *context, la_int64_t bytes)
{
    return zip_seek(archive, context, bytes, SEEK_CUR) < 0 ? 0 : bytes;
}

static la_ssize_t tar_read(struct archive *archive, void *context, const void **bytes)
{
    struct archive_reader *reader = context;
    import_status status = reader->failure;

    (void)archive;
    reader->bytes.length = 0;
    buffer_add(&reader->bytes, reader->start.bytes, reader->start.length);
    reader->start.length = 0;
    while (status == IMPORT_OK && reader->bytes.length == 0)
        status = source_read(reader->source, &reader->bytes, PIECE_BYTES, reader->problem);
    reader->failure = status == IMPORT_END ? IMPORT_OK : status;
    *bytes = reader->bytes.bytes;
    return reader->failure == IMPORT_OK ? (la_ssize_t)reader->bytes.length : ARCHIVE_FATAL;
}

static import_status refuse_damage(struct archive_reader *reader, const char *cause)
{
    if (reader->failure != IMPORT_OK)
        return reader->failure;
    cause = cause ? cause : "no reason given";
    return PROBLEM(reader->problem, IMPORT_BAD_FILE,
                   "the %s archive is truncated or damaged (%.*s); get the file again", reader->source ? "tar" : "zip",
                   (int)strcspn(cause, "\n"), cause);
}

static bool reader_create(struct archive_reader *reader)
{
    reader->archive = archive_read_new();
    return reader->archive && buffer_reserve(&reader->bytes, PIECE_BYTES);
}

import_status archive_reader_open_zip(struct archive_reader *reader, struct extent extent, struct problem *problem)
{
    *reader = (struct archive_reader){.problem = problem, .extent = extent};
    if (!reader_create(reader) || archive_read_support_format_zip_seekable(reader->archive) != ARCHIVE_OK)
        return PROBLEM_NO_MEMORY(problem);
    archive_read_set_seek_callback(reader->archive, zip_seek);
    return archive_read_open2(reader->archive, reader, NULL, zip_read, zip_skip, NULL) == ARCHIVE_OK
               ? IMPORT_OK
               : refuse_damage(reader, "its list of members is missing");
}

import_status archive_reader_open_tar(struct archive_reader *reader, struct source *source, struct slice start,
                                      struct problem *problem)
{
    *reader = (struct archive_reader){.problem = problem, .source = source, .start = start};

    /* The option also makes it read on to the checksum at the end of a compressed archive. */
    if (!reader_create(reader) || archive_read_support_format_tar(reader->archive) != ARCHIVE_OK ||
        archive_read_set_options(reader->archive, "tar:read_concatenated_archives") != ARCHIVE_OK)
        return PROBLEM_NO_MEMORY(problem);
    return archive_read_open(reader->archive, reader, NULL, tar_read, NULL) == ARCHIVE_OK
               ? IMPORT_OK
               : refuse_damage(reader, archive_error_string(reader->archive));
}

/* A name that is not UTF-8 is taken to be in the code page that Windows uses for archives in western Europe. */
static void name_decode(struct archive_reader *reader, struct slice name)
{
    size_t room = UTF8_BYTES_MAX * name.length;

    reader->name.length = 0;
    if (utf8_is_valid(name) || !buffer_reserve(&reader->name, room)) {
        buffer_add(&reader->name, name.bytes, name.length);
        return;
    }

    iconv_t converter = iconv_open("UTF-8", reader->source ? "ISO-8859-1" : "CP850");
    char *in = (char *)name.bytes, *out = reader->name.bytes;
    if ((intptr_t)converter != -1) {
        iconv(converter, &in, &name.length, &out, &room);
        iconv_close(converter);
    }
    reader->name.length = (size_t)(out - reader->name.bytes);
    buffer_add(&reader->name, in, name.length);
}

static import_status member_describe(struct archive_reader *reader, struct archive_entry *entry)
{
    const char *name = archive_entry_pathname(entry), *format = archive_format_name(reader->archive);
    mode_t type = archive_entry_hardlink(entry) ? AE_IFLNK : archive_entry_filetype(entry);

    if (!name)
        return refuse_damage(reader, "a member's name cannot be decoded");
    name_decode(reader, slice_of(name));
    reader->count++;
    reader->kind = type == AE_IFREG ? MEMBER_FILE : type == AE_IFDIR ? MEMBER_FOLDER : MEMBER_OTHER;
    reader->refusal = NULL;

    /* libarchive has no Deflate64, and would give LZMA, xz and PPMd as much memory as they ask for. */
    if (archive_entry_is_encrypted(entry))
        reader->refusal = "it is encrypted; extract it with its password";
    else if (!reader->source && !strstr(format, "(deflation)") && !strstr(format, "(uncompressed)") &&
             !strstr(format, "(bzip)"))
        reader->refusal = "it is compressed by a method other than Deflate and bzip2; extract it";
    return reader->name.failed ? PROBLEM_NO_MEMORY(reader->problem) : IMPORT_OK;
}

/* libarchive converts names to the encoding of the thread's locale, and loses those that do not fit. */
static locale_t utf8_locale;

static void utf8_locale_create(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

import_status archive_reader_next(struct archive_reader *reader)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    la_int64_t reached = archive_filter_bytes(reader->archive, 0);
    struct archive_entry *entry = NULL;
    import_status status = IMPORT_END;

    pthread_once(&once, utf8_locale_create);
    locale_t locale = uselocale(utf8_locale);
    int result = archive_read_next_header(reader->archive, &entry);
    la_int64_t position = archive_filter_bytes(reader->archive, 0);
    if (result != ARCHIVE_EOF && result != ARCHIVE_OK && result != ARCHIVE_WARN)
        status = refuse_damage(reader, archive_error_string(reader->archive));
    else if (result != ARCHIVE_EOF)
        status = reader->count > 0 && position <= reached ? refuse_damage(reader, "its members overlap")
                                                          : member_describe(reader, entry);
    else if (reader->failure != IMPORT_OK ||
             (reader->source && position == archive_read_header_position(reader->archive)))
        status = refuse_damage(reader, "its end is missing");
    uselocale(locale);
    return status;
}

import_status archive_reader_read(struct archive_reader *reader, struct buffer *out)
{
    out->length = 0;
    if (reader->refusal)
        return PROBLEM(reader->problem, IMPORT_BAD_FILE, "%s", reader->refusal);
    if (!buffer_reserve(out, PIECE_BYTES))
        return PROBLEM_NO_MEMORY(reader->problem);

    la_ssize_t count = archive_read_data(reader->archive, out->bytes, PIECE_BYTES);
    if (count < 0)
        return refuse_damage(reader, archive_error_string(reader->archive));
    out->length = (size_t)count;
    return count > 0 ? IMPORT_OK : IMPORT_END;
}

void archive_reader_close(struct archive_reader *reader)
{
    archive_read_free(reader->archive);
    buffer_free(&reader->bytes);
    buffer_free(&reader->name);
    *reader = (struct archive_reader){0};
}
