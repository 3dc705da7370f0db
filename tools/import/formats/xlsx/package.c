/* Streams a part through Expat, in bounded memory and with no entities. */
#include "tools/import/formats/xlsx/package.h"

#include "tools/import/input/archive_reader.h"
#include "tools/text/utf8.h"

#include <expat.h>
#include <malloc.h>
#include <stdlib.h>

/* Each part is found by reading the archive's list from its start. Pictures and charts make some hundreds. */
#define PARTS_MAX 10000

/* A cell holds at most 32,767 characters. */
#define TEXT_BYTES_MAX ((size_t)1 << 20)

/* A hundred times what Expat needs for a workbook. It bounds the nesting, the length of a tag and the distinct names.
 */
#define EXPAT_BYTES_MAX ((size_t)32 << 20)

struct parsing {
    const struct package *package;
    XML_Parser parser;
    struct xml_handlers handlers;
    void *context;
    import_status status;
    struct buffer text;
};

/* Expat gives its allocator no context. */
static _Thread_local size_t expat_bytes;

static void *expat_realloc(void *block, size_t bytes)
{
    size_t others = expat_bytes - malloc_usable_size(block);

    block = bytes > 0 && bytes <= EXPAT_BYTES_MAX && others <= EXPAT_BYTES_MAX - bytes ? realloc(block, bytes) : NULL;
    if (block)
        expat_bytes = others + malloc_usable_size(block);
    return block;
}

static void *expat_malloc(size_t bytes)
{
    return expat_realloc(NULL, bytes);
}

static void expat_free(void *block)
{
    expat_bytes -= malloc_usable_size(block);
    free(block);
}

import_status package_refuse(const struct package *package, const char *cause)
{
    return PROBLEM(package->problem, IMPORT_BAD_FILE, "the workbook is damaged (%s); save it again, or as CSV", cause);
}

static const char *without_prefix(const char *name)
{
    const char *colon = strchr(name, ':');

    return colon ? colon + 1 : name;
}

const char *xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(without_prefix(attributes[0]), name) == 0)
            return attributes[1];
    return "";
}

bool xml_flag(const char **attributes, const char *name)
{
    const char *value = xml_attribute(attributes, name);

    return strcmp(value, "1") == 0 || strcmp(value, "true") == 0;
}

void xml_string_add(struct buffer *out, struct slice text)
{
    const size_t escape = strlen("_x0000_"), digits = strlen("0000");

    while (text.length > 0) {
        char bytes[UTF8_BYTES_MAX] = {text.bytes[0]};
        bool is_escape = text.length >= escape && slice_starts_with(text, "_x") && text.bytes[escape - 1] == '_' &&
                         strspn(text.bytes + strlen("_x"), "0123456789abcdefABCDEF") == digits;
        uint32_t character = is_escape ? (uint32_t)strtoul(text.bytes + strlen("_x"), NULL, 16) : 0;

        is_escape = is_escape && (character == 0 || utf8_is_character(character));
        size_t length = is_escape ? utf8_put(character, bytes) : 1;
        buffer_add(out, (unsigned char)bytes[0] < ' ' ? " " : bytes, length);
        text = slice_from(text, is_escape ? escape : 1);
    }
}

/* Expat may call further handlers after it is told to stop. */
static void status_set(struct parsing *parsing, import_status status)
{
    parsing->text.length = 0;
    if (status != IMPORT_OK && parsing->status == IMPORT_OK) {
        parsing->status = status;
        XML_StopParser(parsing->parser, XML_FALSE);
    }
}

static void on_start(void *context, const char *name, const char **attributes)
{
    struct parsing *parsing = context;

    if (parsing->status == IMPORT_OK)
        status_set(parsing, parsing->handlers.start(parsing->context, without_prefix(name), attributes));
}

static void on_end(void *context, const char *name)
{
    struct parsing *parsing = context;
    import_status status = IMPORT_OK;

    if (parsing->status == IMPORT_OK && parsing->handlers.end)
        status = parsing->handlers.end(parsing->context, without_prefix(name), slice_of(buffer_text(&parsing->text)));
    status_set(parsing, parsing->text.failed ? PROBLEM_NO_MEMORY(parsing->package->problem) : status);
}

static void on_text(void *context, const char *text, int length)
{
    _Static_assert(TEXT_BYTES_MAX == 1 << 20, "the message gives the limit");
    struct parsing *parsing = context;

    buffer_add(&parsing->text, text, (size_t)length);
    if (parsing->text.length > TEXT_BYTES_MAX && parsing->status == IMPORT_OK)
        status_set(parsing, package_refuse(parsing->package, "a text passes the limit of 1 MiB"));
}

/* The format forbids these, and only they can declare entities. */
static void on_doctype(void *context, const char *name, const char *system, const char *public, int has_subset)
{
    struct parsing *parsing = context;

    (void)name, (void)system, (void)public, (void)has_subset;
    status_set(parsing, package_refuse(parsing->package, "its XML has a DOCTYPE, and no entities are allowed"));
}

static import_status piece_parse(struct parsing *parsing, const struct buffer *bytes, bool is_last)
{
    _Static_assert(EXPAT_BYTES_MAX == 32 << 20, "the message gives the limit");
    if (XML_Parse(parsing->parser, bytes->bytes, (int)bytes->length, is_last) == XML_STATUS_OK ||
        parsing->status != IMPORT_OK)
        return parsing->status;

    enum XML_Error error = XML_GetErrorCode(parsing->parser);
    return package_refuse(parsing->package, error == XML_ERROR_NO_MEMORY
                                                ? "its XML passes the limit of 32 MiB for tags and their nesting"
                                                : XML_ErrorString(error));
}

static import_status member_parse(struct parsing *parsing, struct archive_reader *reader, uint64_t bytes_max)
{
    struct problem *problem = parsing->package->problem;
    struct buffer bytes = {0};
    import_status status = IMPORT_OK;
    uint64_t total = 0;

    XML_SetUserData(parsing->parser, parsing);
    XML_SetElementHandler(parsing->parser, on_start, on_end);
    XML_SetCharacterDataHandler(parsing->parser, on_text);
    XML_SetStartDoctypeDeclHandler(parsing->parser, on_doctype);
    while (status == IMPORT_OK && (status = archive_reader_read(reader, &bytes)) == IMPORT_OK) {
        total += bytes.length;
        status = total > bytes_max ? PROBLEM(problem, IMPORT_BAD_FILE,
                                             "the workbook's part %s passes the limit of %d MiB; save it as CSV",
                                             buffer_text(&reader->name), (int)(bytes_max >> 20))
                                   : spool_count(parsing->package->spool, bytes.length, problem);
        if (status == IMPORT_OK)
            status = piece_parse(parsing, &bytes, false);
    }
    if (status == IMPORT_END)
        status = piece_parse(parsing, &bytes, true);
    buffer_free(&bytes);
    return status;
}

import_status package_parse(const struct package *package, const char *part, uint64_t bytes_max,
                            struct xml_handlers handlers, void *context)
{
    _Static_assert(PARTS_MAX == 10000, "the message gives the limit");
    static const XML_Memory_Handling_Suite allocator = {expat_malloc, expat_realloc, expat_free};
    struct parsing parsing = {package, XML_ParserCreate_MM(NULL, &allocator, NULL), handlers, .context = context};
    struct archive_reader reader;
    import_status status = archive_reader_open_zip(&reader, package->extent, package->problem);

    while (status == IMPORT_OK && strcasecmp(buffer_text(&reader.name), part) != 0)
        status = reader.count < PARTS_MAX ? archive_reader_next(&reader)
                                          : package_refuse(package, "it passes the limit of 10000 parts");
    if (status == IMPORT_END || (status == IMPORT_OK && reader.count == 0))
        status = package_refuse(package, "a part is missing");
    if (status == IMPORT_OK)
        status = parsing.parser ? member_parse(&parsing, &reader, bytes_max) : PROBLEM_NO_MEMORY(package->problem);
    archive_reader_close(&reader);
    XML_ParserFree(parsing.parser);
    buffer_free(&parsing.text);
    return status;
}
