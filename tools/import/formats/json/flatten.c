/* Flattens a line by following YAJL's events. YAJL gives numbers as text, so no digit of a time or a value is lost. */
#include "tools/import/formats/json/flatten.h"

#include "tools/import/formats/json/respell.h"
#include "tools/import/formats/json/times.h"
#include "tools/import/formats/split.h"
#include "tools/import/status.h"
#include "tools/text/number.h"
#include "tools/text/utf8.h"

#include <stdio.h>
#include <stdlib.h>
#include <yajl/yajl_parse.h>

/* The names of a line repeat their paths, so they can be far longer than the line. */
#define NAME_BYTES_MAX ROW_BYTES_MAX

#define NOT_IN_ARRAY SIZE_MAX

struct level {
    size_t path_length; /* of the container's own name */
    size_t next_index;  /* or NOT_IN_ARRAY */
};

struct flattener {
    yajl_handle parser;
    struct level levels[JSON_DEPTH_MAX];
    size_t depth, objects, arrays;
    bool has_times; /* the line has an array of several times */
    const char *fault;

    struct buffer path;
    struct buffer text;              /* names and values, one after the other */
    struct buffer fields;            /* struct label, with only the lengths set until the line ends */
    struct buffer marked, respelled; /* copies of the line */
    char words[PROBLEM_BYTES / 4];
};

static int refuse(struct flattener *flattener, const char *fault)
{
    flattener->fault = fault;
    return false;
}

static void path_set(struct flattener *flattener, const void *name, size_t length)
{
    flattener->path.length = flattener->levels[flattener->depth - 1].path_length;
    if (flattener->depth > 1)
        buffer_add_byte(&flattener->path, '.');
    buffer_add(&flattener->path, name, length);
}

/* Names the value that comes next, if it is in an array. */
static int value_begin(struct flattener *flattener)
{
    char index[NUMBER_TEXT_BYTES];

    if (flattener->depth == 0)
        return refuse(flattener, "the line is no JSON object; write one object on each line");

    struct level *level = &flattener->levels[flattener->depth - 1];
    if (level->next_index != NOT_IN_ARRAY)
        path_set(flattener, index, integer_format((int64_t)level->next_index++, index));
    return true;
}

static int on_text(void *context, const char *text, size_t length)
{
    _Static_assert(ROW_FIELDS_MAX == 32768 && NAME_BYTES_MAX == 8 << 20, "the message gives the limits");
    struct flattener *flattener = context;

    if (!value_begin(flattener))
        return false;
    if (flattener->fields.length == ROW_FIELDS_MAX * sizeof(struct label) ||
        flattener->text.length + flattener->path.length > ROW_BYTES_MAX + NAME_BYTES_MAX)
        return refuse(flattener, "the object passes the limit of 32768 fields, or of 8 MiB for their names");

    const struct level *level = &flattener->levels[flattener->depth - 1];
    if (level->next_index == 2 && flattener->path.bytes)
        flattener->has_times |=
            json_is_time((struct slice){flattener->path.bytes, level->path_length}, (struct slice){text, length});
    buffer_add(&flattener->text, flattener->path.bytes, flattener->path.length);
    buffer_add(&flattener->text, text, length);
    buffer_add(&flattener->fields, &(struct label){{NULL, flattener->path.length}, {NULL, length}},
               sizeof(struct label));
    return true;
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    return on_text(context, (const char *)text, length);
}

static int on_null(void *context)
{
    return on_text(context, "", 0);
}

static int on_boolean(void *context, int value)
{
    const char *text = value ? "true" : "false";

    return on_text(context, text, strlen(text));
}

static int on_key(void *context, const unsigned char *key, size_t length)
{
    path_set(context, key, length);
    return true;
}

static int level_enter(struct flattener *flattener, size_t next_index)
{
    _Static_assert(JSON_DEPTH_MAX == 64, "the message gives the limit");
    if (flattener->depth == JSON_DEPTH_MAX)
        return refuse(flattener, "the JSON is nested deeper than 64 levels, which is the limit");
    if (flattener->depth == 0 && flattener->objects++ > 0)
        return refuse(flattener, "a second object follows the first; write one object on each line");
    flattener->levels[flattener->depth++] = (struct level){flattener->path.length, next_index};
    return true;
}

static int on_object(void *context)
{
    struct flattener *flattener = context;

    return (flattener->depth == 0 || value_begin(flattener)) && level_enter(flattener, NOT_IN_ARRAY);
}

static int on_array(void *context)
{
    ((struct flattener *)context)->arrays++;
    return value_begin(context) && level_enter(context, 0);
}

static int on_end(void *context)
{
    ((struct flattener *)context)->depth--;
    return true;
}

static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_text,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_key,
    .yajl_end_map = on_end,
    .yajl_start_array = on_array,
    .yajl_end_array = on_end,
};

struct flattener *flattener_create(void)
{
    return calloc(1, sizeof(struct flattener));
}

static void fault_word(struct flattener *flattener, struct slice line)
{
    unsigned char *words = yajl_get_error(flattener->parser, 0, (const unsigned char *)line.bytes, line.length);
    const char *cause = words ? strstr((const char *)words, ": ") : NULL;

    cause = cause ? cause + strlen(": ") : "no reason given";
    (void)snprintf(flattener->words, sizeof flattener->words, "the line is not JSON (%.*s)%s",
                   (int)strcspn(cause, ".\n"), cause,
                   flattener->objects > 0 && flattener->depth == 0 ? "; write one object on each line" : "");
    flattener->fault = flattener->words;
    if (words)
        yajl_free_error(flattener->parser, words);
}

/* One YAJL parser is reused for all lines, and is replaced after a line that fails. */
static bool line_parse(struct flattener *flattener, struct slice line, struct flat_line *flat)
{
    if (!flattener->parser) {
        flattener->parser = yajl_alloc(&callbacks, NULL, flattener);
        if (!flattener->parser)
            return false;
        /* Names are checked when they are used, and other text is never stored. */
        yajl_config(flattener->parser, yajl_allow_multiple_values, 1);
        yajl_config(flattener->parser, yajl_dont_validate_strings, 1);
    }
    flattener->depth = flattener->objects = flattener->path.length = flattener->text.length = flattener->fields.length =
        0;
    flattener->arrays = 0;
    flattener->has_times = false;
    flattener->fault = NULL;

    yajl_status status = yajl_parse(flattener->parser, (const unsigned char *)line.bytes, line.length);
    size_t consumed = yajl_get_bytes_consumed(flattener->parser);
    /* A string that is still open would run on into the next line. It cannot hold the line's end. */
    if (status == yajl_status_ok && flattener->depth == 0)
        status = yajl_parse(flattener->parser, (const unsigned char *)"\n", 1);
    if (status == yajl_status_error)
        fault_word(flattener, line);
    *flat = (struct flat_line){.cut_short = status == yajl_status_ok && flattener->depth > 0};
    if (flat->cut_short)
        flattener->fault = "the object is not closed on its line; write one object on each line, as jq -c does";
    else if (status == yajl_status_ok &&
             (line.bytes[line.length - 1] != '}' || flattener->objects == 0 || consumed != line.length))
        flattener->fault = "the line is not one JSON object; write one object on each line";
    else if (status == yajl_status_ok && flattener->has_times && flattener->arrays > 1)
        flattener->fault =
            "the object has an array of times, which the first line has not; put such lines in a file of their own";
    if (flattener->fault) {
        flat->fault = flattener->fault;
        flat->fault_column = consumed;
        yajl_free(flattener->parser);
        flattener->parser = NULL;
    }
    return true;
}

/* RFC 7464 puts a record separator first. */
struct slice json_without_list_marks(struct slice line)
{
    line = slice_from(line, slice_starts_with(line, UTF8_BYTE_ORDER_MARK) ? strlen(UTF8_BYTE_ORDER_MARK) : 0);
    while (line.length > 0 && line.bytes[0] != '\0' && strchr(" \t\r[,\x1e", line.bytes[0]))
        line = slice_from(line, 1);
    while (line.length > 0 && line.bytes[line.length - 1] != '\0' && strchr(" \t\r],", line.bytes[line.length - 1]))
        line.length--;
    return line;
}

bool flatten(struct flattener *flattener, struct slice line, struct flat_line *flat)
{
    static const char padding[TEXT_PADDING];
    struct slice object = json_without_list_marks(line);

    *flat = (struct flat_line){0};
    if (object.length == 0 || object.bytes[0] == '#' || slice_starts_with(object, "//"))
        return true;

    struct slice marked = surrogates_mark(object, &flattener->marked);
    if (flattener->marked.failed || !line_parse(flattener, marked, flat) ||
        (flat->fault && specials_quote(marked, &(bool){false}, &flattener->respelled) &&
         !line_parse(flattener, (struct slice){flattener->respelled.bytes, flattener->respelled.length}, flat)))
        return false;
    buffer_add(&flattener->text, padding, sizeof padding);
    if (flattener->text.failed || flattener->path.failed || flattener->fields.failed)
        return false;
    if (flat->fault) {
        flat->fault_column += (size_t)(object.bytes - line.bytes);
        return true;
    }

    struct label *fields = (struct label *)flattener->fields.bytes;
    const char *at = flattener->text.bytes;
    flat->fields = fields;
    flat->count = flattener->fields.length / sizeof *fields;
    for (size_t i = 0; i < flat->count; i++) {
        fields[i].name.bytes = at;
        fields[i].value.bytes = at + fields[i].name.length;
        at = fields[i].value.bytes + fields[i].value.length;
    }
    return true;
}

void flattener_free(struct flattener *flattener)
{
    if (!flattener)
        return;
    if (flattener->parser)
        yajl_free(flattener->parser);
    buffer_free(&flattener->path);
    buffer_free(&flattener->text);
    buffer_free(&flattener->fields);
    buffer_free(&flattener->marked);
    buffer_free(&flattener->respelled);
    free(flattener);
}
