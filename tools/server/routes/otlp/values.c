/* Spells each type of value, and unpacks lists as it descends into them. */
#include "tools/server/routes/otlp/values.h"

#include "tools/text/escape.h"
#include "tools/text/number.h"

#include <stdlib.h>

/* Of lists within lists. Attributes are meant to have one level at most. */
#define DEPTH_MAX 8

static void base64_add(struct buffer *out, struct slice bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

    for (size_t at = 0; at < bytes.length; at += 3) {
        uint32_t group = 0;
        for (size_t i = at; i < at + 3; i++)
            group = group << 8 | (i < bytes.length ? (unsigned char)bytes.bytes[i] : 0);
        for (size_t i = 0; i < 4; i++)
            buffer_add_byte(out, (char)(at + i <= bytes.length ? digits[group >> (18 - 6 * i) & 63] : '='));
    }
}

static int keys_compare(const void *left, const void *right)
{
    return slices_compare(slice_of_field((*(const Otlp__KeyValue *const *)left)->key),
                          slice_of_field((*(const Otlp__KeyValue *const *)right)->key));
}

static bool value_add(struct arena *arena, const Otlp__Value *value, unsigned depth, struct buffer *out);

/* NOLINTNEXTLINE(misc-no-recursion): DEPTH_MAX limits it */
static bool array_add(struct arena *arena, struct slice packed, unsigned depth, struct buffer *out)
{
    const Otlp__Array *array = arena_unpack(arena, &otlp__array__descriptor, packed);

    buffer_add_byte(out, '[');
    for (size_t i = 0; array && i < array->n_values; i++) {
        buffer_add(out, ",", i > 0);
        if (!value_add(arena, array->values[i], depth, out))
            return false;
    }
    buffer_add_byte(out, ']');
    return array != NULL;
}

/* The keys are sorted, so that their order makes no other series. NOLINTNEXTLINE(misc-no-recursion): as above */
static bool map_add(struct arena *arena, struct slice packed, unsigned depth, struct buffer *out)
{
    const Otlp__KeyValues *map = arena_unpack(arena, &otlp__key_values__descriptor, packed);

    if (map && map->n_values > 0)
        qsort((void *)map->values, map->n_values, sizeof(Otlp__KeyValue *), keys_compare);
    buffer_add_byte(out, '{');
    for (size_t i = 0; map && i < map->n_values; i++) {
        buffer_add(out, ",", i > 0);
        escape_json(out, slice_of_field(map->values[i]->key));
        buffer_add_byte(out, ':');
        if (!value_add(arena, map->values[i]->value, depth, out))
            return false;
    }
    buffer_add_byte(out, '}');
    return map != NULL;
}

static void text_add(struct buffer *out, ProtobufCBinaryData text, bool is_quoted)
{
    if (is_quoted)
        escape_json(out, slice_of_field(text));
    else
        buffer_add(out, text.data, text.len);
}

/* NOLINTNEXTLINE(misc-no-recursion): as above */
static bool value_add(struct arena *arena, const Otlp__Value *value, unsigned depth, struct buffer *out)
{
    static const Otlp__Value none = OTLP__VALUE__INIT;
    char number[NUMBER_TEXT_BYTES];
    bool is_inner = depth > 0;

    value = value ? value : &none;
    if (depth > DEPTH_MAX) {
        http_error(arena->budget->http, HTTP_BAD_REQUEST, "an attribute is nested deeper than %d levels", DEPTH_MAX);
        arena->budget->refused = true;
        return false;
    }
    if (value->has_array_value)
        return array_add(arena, slice_of_field(value->array_value), depth + 1, out);
    if (value->has_kvlist_value)
        return map_add(arena, slice_of_field(value->kvlist_value), depth + 1, out);

    if (value->has_string_value || value->has_bytes_value) {
        text_add(out, value->has_string_value ? value->string_value : value->bytes_value, is_inner);
    } else if (value->has_bool_value) {
        buffer_add_text(out, value->bool_value ? "true" : "false");
    } else if (value->has_int_value) {
        buffer_add(out, number, integer_format(value->int_value, number));
    } else if (value->has_double_value) {
        buffer_add(out, number, number_format(value->double_value, number));
    } else if (value->has_raw_bytes) {
        buffer_add(out, "\"", is_inner);
        base64_add(out, slice_of_field(value->raw_bytes));
        buffer_add(out, "\"", is_inner);
    } else if (is_inner) {
        buffer_add_text(out, "null");
    }
    return true;
}

bool otlp_value_add(struct arena *arena, const Otlp__Value *value, struct buffer *out)
{
    return value_add(arena, value, 0, out);
}
