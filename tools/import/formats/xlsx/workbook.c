/* Follows a workbook's relationships to its list of sheets, its styles and its shared strings. */
#include "tools/import/formats/xlsx/workbook.h"

#include "tools/import/formats/xlsx/number_format.h"
#include "tools/import/formats/xlsx/sheet.h"
#include "tools/import/input/file_name.h"
#include "tools/import/name_index.h"

#include <stdlib.h>

/* The shared strings are held in memory. This is the XML of some five million times that were typed as text. */
#define STRINGS_BYTES_MAX ((uint64_t)256 << 20)

/* For each of the other parts. It is enough for the 65,490 styles that Excel allows. */
#define PART_BYTES_MAX ((uint64_t)32 << 20)

/* Eight times the length that Excel allows. */
#define SHEET_NAME_BYTES_MAX 256

struct book {
    struct package package;
    struct workbook *workbook;
    struct shared_parts shared;

    struct buffer main; /* the name of the part that lists the sheets; other names are relative to its folder */
    struct buffer styles, strings, sheets[SHEETS_MAX]; /* the names of those parts, or empty */

    struct name_index format_ids; /* of the formats that the workbook defines */
    struct buffer format_kinds;   /* a byte for each */
    bool in_formats, in_styles, in_phonetics;
};

static import_status part_name(struct book *book, struct buffer *name, const char *target)
{
    struct slice folder = file_name_folder(name == &book->main || *target == '/' ? "" : buffer_text(&book->main));

    name->length = 0;
    buffer_add(name, folder.bytes, folder.length);
    buffer_add_text(name, target + (*target == '/'));
    if (name->length > SHEET_NAME_BYTES_MAX)
        return package_refuse(&book->package, "a part's name is too long");
    return name->failed ? PROBLEM_NO_MEMORY(book->package.problem) : IMPORT_OK;
}

/* The types of the strict and the usual variant of the format differ only before their last word. */
static import_status relationship_start(void *context, const char *name, const char **attributes)
{
    struct book *book = context;
    const char *type = xml_attribute(attributes, "Type"), *target = xml_attribute(attributes, "Target");

    (void)name;
    type += file_name_folder(type).length;
    if (book->main.length == 0)
        return strcmp(type, "officeDocument") == 0 ? part_name(book, &book->main, target) : IMPORT_OK;
    if (strcmp(type, "styles") == 0)
        return part_name(book, &book->styles, target);
    if (strcmp(type, "sharedStrings") == 0)
        return part_name(book, &book->strings, target);
    for (size_t i = 0; strcmp(type, "worksheet") == 0 && i < book->workbook->count; i++)
        if (strcmp(book->workbook->sheets[i].relationship, xml_attribute(attributes, "Id")) == 0)
            return part_name(book, &book->sheets[i], target);
    return IMPORT_OK;
}

static import_status main_start(void *context, const char *name, const char **attributes)
{
    struct book *book = context;

    book->shared.counts_from_1904 |= strcmp(name, "workbookPr") == 0 && xml_flag(attributes, "date1904");
    book->shared.is_uncalculated |= strcmp(name, "calcPr") == 0 && xml_flag(attributes, "fullCalcOnLoad");
    if (strcmp(name, "sheet") != 0)
        return IMPORT_OK;
    if (book->workbook->count == SHEETS_MAX)
        return PROBLEM(book->package.problem, IMPORT_BAD_FILE, "the workbook passes the limit of %d sheets; split it",
                       SHEETS_MAX);

    struct sheet *sheet = &book->workbook->sheets[book->workbook->count++];
    *sheet = (struct sheet){.name = strndup(xml_attribute(attributes, "name"), SHEET_NAME_BYTES_MAX),
                            .relationship = strndup(xml_attribute(attributes, "id"), SHEET_NAME_BYTES_MAX)};
    if (strcasestr(xml_attribute(attributes, "state"), "hidden"))
        sheet->omission = "is hidden; unhide it to import it";
    return sheet->name && sheet->relationship ? IMPORT_OK : PROBLEM_NO_MEMORY(book->package.problem);
}

static import_status styles_start(void *context, const char *name, const char **attributes)
{
    struct book *book = context;
    const char *id = xml_attribute(attributes, "numFmtId");
    uint32_t number = 0;

    book->in_formats |= strcmp(name, "numFmts") == 0;
    book->in_styles |= strcmp(name, "cellXfs") == 0;
    if (book->in_formats && strcmp(name, "numFmt") == 0) {
        book->format_kinds.failed |= !name_index_add(&book->format_ids, slice_of(id), &number);
        if (number == book->format_kinds.length)
            buffer_add_byte(&book->format_kinds, (char)format_kind_of_code(xml_attribute(attributes, "formatCode")));
    } else if (book->in_styles && strcmp(name, "xf") == 0) {
        if (name_index_find(&book->format_ids, slice_of(id), &number))
            buffer_add_byte(&book->shared.formats, book->format_kinds.bytes[number]);
        else
            buffer_add_byte(&book->shared.formats, (char)format_kind_of_id(strtoul(id, NULL, 10)));
    }
    return book->format_kinds.failed || book->shared.formats.failed ? PROBLEM_NO_MEMORY(book->package.problem)
                                                                    : IMPORT_OK;
}

static import_status styles_end(void *context, const char *name, struct slice text)
{
    struct book *book = context;

    (void)text;
    book->in_formats &= strcmp(name, "numFmts") != 0;
    book->in_styles &= strcmp(name, "cellXfs") != 0;
    return IMPORT_OK;
}

static import_status strings_start(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    ((struct book *)context)->in_phonetics |= strcmp(name, "rPh") == 0;
    return IMPORT_OK;
}

/* A string with several fonts has a text for each. Japanese may have its pronunciation too. */
static import_status strings_end(void *context, const char *name, struct slice text)
{
    struct book *book = context;
    struct shared_parts *shared = &book->shared;

    book->in_phonetics &= strcmp(name, "rPh") != 0;
    if (strcmp(name, "t") == 0 && !book->in_phonetics)
        xml_string_add(&shared->strings, text);
    if (strcmp(name, "si") == 0)
        buffer_add(&shared->string_ends, &(uint32_t){(uint32_t)shared->strings.length}, sizeof(uint32_t));
    return shared->strings.failed || shared->string_ends.failed ? PROBLEM_NO_MEMORY(book->package.problem) : IMPORT_OK;
}

static import_status parts_find(struct book *book)
{
    const struct package *package = &book->package;
    const struct xml_handlers relationships = {relationship_start, NULL};
    struct buffer name = {0};

    import_status status = package_parse(package, "_rels/.rels", PART_BYTES_MAX, relationships, book);
    const char *main = buffer_text(&book->main);
    struct slice folder = file_name_folder(main);
    if (status == IMPORT_OK && !strstr(main, ".bin"))
        status = package_parse(package, main, PART_BYTES_MAX, (struct xml_handlers){main_start, NULL}, book);
    if (status == IMPORT_OK && book->workbook->count == 0)
        status = PROBLEM(package->problem, IMPORT_BAD_FILE,
                         "this is an .xlsb workbook or another Office document; save its data as .xlsx or CSV");
    buffer_add_format(&name, "%.*s_rels/%s.rels", (int)folder.length, main, main + folder.length);
    if (status == IMPORT_OK)
        status = package_parse(package, buffer_text(&name), PART_BYTES_MAX, relationships, book);
    buffer_free(&name);
    return status;
}

/* A chart has a part of another type. */
static import_status sheet_read(struct book *book, struct sheet *sheet, struct buffer *part)
{
    const struct package *package = &book->package;
    import_status status = part->length > 0 ? sheet_convert(package, &book->shared, buffer_text(part)) : IMPORT_END;

    sheet->text = package->spool->extent;
    if (status == IMPORT_END)
        sheet->omission = "has no row with a time and a number";
    if (status != IMPORT_BAD_FILE || package->spool->expansion.is_excessive)
        return status == IMPORT_END ? IMPORT_OK : status;
    sheet->failure = strdup(package->problem->text);
    return sheet->failure ? IMPORT_OK : PROBLEM_NO_MEMORY(package->problem);
}

import_status workbook_read(struct workbook *workbook, struct extent zip, char decimal, struct spool *spool,
                            struct problem *problem)
{
    struct book book = {{zip, spool, problem}, workbook, .shared.decimal = (char)(decimal ? decimal : '.')};

    workbook->count = 0;
    import_status status = parts_find(&book);
    if (status == IMPORT_OK && book.styles.length > 0)
        status = package_parse(&book.package, buffer_text(&book.styles), PART_BYTES_MAX,
                               (struct xml_handlers){styles_start, styles_end}, &book);
    if (status == IMPORT_OK && book.strings.length > 0)
        status = package_parse(&book.package, buffer_text(&book.strings), STRINGS_BYTES_MAX,
                               (struct xml_handlers){strings_start, strings_end}, &book);
    for (size_t i = 0; i < workbook->count; i++) {
        if (status == IMPORT_OK && !workbook->sheets[i].omission)
            status = sheet_read(&book, &workbook->sheets[i], &book.sheets[i]);
        buffer_free(&book.sheets[i]);
    }

    buffer_free(&book.shared.strings);
    buffer_free(&book.shared.string_ends);
    buffer_free(&book.shared.formats);
    buffer_free(&book.main);
    buffer_free(&book.styles);
    buffer_free(&book.strings);
    name_index_free(&book.format_ids);
    buffer_free(&book.format_kinds);
    return status;
}

void workbook_free(struct workbook *workbook)
{
    for (size_t i = 0; i < workbook->count; i++) {
        free(workbook->sheets[i].name);
        free(workbook->sheets[i].relationship);
        free(workbook->sheets[i].failure);
    }
    workbook->count = 0;
}
