/* An input's first byte says what the rest is:
 *
 *   j  JSON, which must be rewritten alike whether it comes whole or in pieces
 *   p  a profile
 *   w  the parts of a workbook, with a form feed between them; they are zipped here, so their checksums are right
 *      any other byte: a file, such as an archive
 */
#include "tests/tools/fuzz_import_packed.h"

#include "tools/import/formats/json/document.h"
#include "tools/import/input/source.h"
#include "tools/import/run/profile.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/mman.h>
#include <unistd.h>

#define JSON_PIECE_BYTES 3
#define READ_BYTES 4096

/* A bomb would otherwise take a second to reach its limit. */
#define READS_MAX 64

static import_status text_keep(void *context, struct slice text, struct problem *problem)
{
    (void)problem;
    buffer_add(context, text.bytes, text.length);
    return IMPORT_OK;
}

static import_status json_rewrite(struct slice text, size_t piece, struct buffer *out)
{
    const struct import_options options = {.stem = "stem"};
    struct problem problem = {""};
    struct document document;
    import_status status = IMPORT_OK;

    (void)document_recognise(text, &options);
    document_begin(&document, &options, SIZE_MAX, (struct line_writer){text_keep, out, .problem = &problem});
    for (; status == IMPORT_OK && text.length > piece; text = slice_from(text, piece))
        status = tree_parse(&document.tree, (struct slice){text.bytes, piece}, false);
    if (status == IMPORT_OK)
        status = tree_parse(&document.tree, text, true);
    DEMAND(status == IMPORT_OK || (status == IMPORT_BAD_FILE && problem.text[0] != '\0'));
    document_free(&document);
    return status;
}

static void json_fuzz(struct slice text)
{
    struct buffer whole = {0}, cut = {0};
    import_status status = json_rewrite(text, SIZE_MAX, &whole);

    DEMAND(json_rewrite(text, JSON_PIECE_BYTES, &cut) == status);
    DEMAND(status != IMPORT_OK ||
           slices_are_equal((struct slice){whole.bytes, whole.length}, (struct slice){cut.bytes, cut.length}));
    buffer_free(&whole);
    buffer_free(&cut);
}

static void part_write(struct archive *zip, const char *name, struct slice text)
{
    struct archive_entry *entry = archive_entry_new();

    archive_entry_set_pathname(entry, name);
    archive_entry_set_filetype(entry, AE_IFREG);
    DEMAND(archive_write_header(zip, entry) == ARCHIVE_OK && archive_write_data(zip, text.bytes, text.length) >= 0);
    archive_entry_free(entry);
}

static void workbook_write(int descriptor, struct slice text)
{
    static const char *const parts[] = {"sheet", "styles", "strings", "book", "_rels/book.rels"};
    struct archive *zip = archive_write_new();

    archive_write_set_format_zip(zip);
    archive_write_zip_set_compression_store(zip);
    DEMAND(archive_write_open_fd(zip, descriptor) == ARCHIVE_OK);
    part_write(zip, "[Content_Types].xml", slice_of(""));
    part_write(zip, "_rels/.rels", slice_of("<r Type='officeDocument' Target='book'/>"));
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        const char *end = memchr(text.bytes, '\f', text.length);
        size_t length = end ? (size_t)(end - text.bytes) : text.length;

        part_write(zip, parts[i], (struct slice){text.bytes, length});
        text = slice_from(text, length + (end != NULL));
    }
    DEMAND(archive_write_free(zip) == ARCHIVE_OK);
}

/* Whatever is in the spool must come back. */
static void extent_read(struct extent extent)
{
    struct source source = {0};
    struct buffer text = {0};
    struct problem problem;
    import_status status = IMPORT_OK;

    source_begin(&source, extent, NULL);
    source.allows_binary = true;
    for (int i = 0; status == IMPORT_OK && i < READS_MAX; i++)
        status = source_read(&source, &text, READ_BYTES, &problem);
    DEMAND(!extent.is_spooled || status == IMPORT_OK || status == IMPORT_END);
    source_free(&source);
    buffer_free(&text);
}

static void inputs_read(const char *path, int descriptor)
{
    struct inputs inputs;
    struct problem problem;

    DEMAND(inputs_find(&inputs, &path, 1, "", NULL, 0, &problem) == IMPORT_OK);
    for (size_t i = 0; i < inputs.count; i++)
        if (!inputs.items[i].refusal)
            extent_read(inputs.items[i].is_open ? inputs.items[i].extent : (struct extent){.descriptor = descriptor});
    inputs_free(&inputs);
}

static void profile_read(const char *path)
{
    struct import_settings settings = {.profile_path = path};
    struct problem problem = {""};
    import_status status = profile_apply(&settings, &problem);

    if (status == IMPORT_OK)
        status = import_settings_finish(&settings, &problem);
    DEMAND(status == IMPORT_OK || problem.text[0] != '\0');
    import_settings_free(&settings);
}

void packed_fuzz(struct slice input)
{
    struct slice rest = slice_from(input, input.length > 0);
    char path[sizeof "/proc/self/fd/2147483647"];

    if (rest.length == 0)
        return;
    if (input.bytes[0] == 'j') {
        json_fuzz(rest);
        return;
    }

    int descriptor = memfd_create("input", MFD_CLOEXEC);
    if (input.bytes[0] == 'w')
        workbook_write(descriptor, rest);
    else
        DEMAND(pwrite(descriptor, rest.bytes, rest.length, 0) == (ssize_t)rest.length);
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    if (input.bytes[0] == 'p')
        profile_read(path);
    else
        inputs_read(path, descriptor);
    close(descriptor);
}
