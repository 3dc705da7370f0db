/* Reads label sets as PromQL spells them, and writes them in canonical form. */
#include "engine/index/spelling.h"

#include <string.h>

#include "codec_gpu/runtime/memory.h"
#include "engine/core/arguments.h"
#include "engine/index/labels.h"
#include "engine/index/scanner.h"

/* Each label of a text takes at least a name, =, two quotes and a comma or a brace. */
#define LEAST_LABEL_BYTES 5

static int by_name(const void *left, const void *right)
{
    return strcmp(((const tsdb_label *)left)->name, ((const tsdb_label *)right)->name);
}

/* Sorts labels by name, and drops those with an empty value. */
static tsdb_status labels_settle(tsdb_label *labels, size_t *count)
{
    size_t given = *count, ordered = 1;

    while (ordered < given && by_name(&labels[ordered - 1], &labels[ordered]) < 0)
        ordered++;
    if (ordered < given)
        qsort(labels, given, sizeof *labels, by_name);
    for (size_t i = 1; ordered < given && i < given; i++) {
        if (by_name(&labels[i - 1], &labels[i]) == 0)
            return FAIL(TSDB_INVALID, "the label %s comes twice", labels[i].name);
    }
    *count = 0;
    for (size_t i = 0; i < given; i++) {
        if (*labels[i].value)
            labels[(*count)++] = labels[i];
    }
    return TSDB_OK;
}

static bool set_scan(struct scanner *scanner, tsdb_label *labels, size_t *count)
{
    if (!scanner_take(scanner, "{"))
        return false;
    for (bool more = true; more && scanner_peek(scanner) != '}'; more = scanner_take(scanner, ",")) {
        tsdb_label *label = &labels[(*count)++];
        if (scanner_label(scanner, &label->name) != TSDB_OK || !scanner_take(scanner, "=") ||
            scanner_string(scanner, &label->value) != TSDB_OK)
            return false;
    }
    return scanner_take(scanner, "}") && scanner_peek(scanner) == '\0';
}

/* Gives a tag's labels in one allocation, which has their texts too, and tells whether it is a label set. */
static tsdb_status tag_split(const char *tag, tsdb_label **labels, size_t *count, bool *is_set)
{
    size_t length = strlen(tag), most = length / LEAST_LABEL_BYTES + 1;
    struct scanner scanner;

    *count = 0;
    *labels = array_new(most * sizeof **labels + scanner_room(length), 1);
    if (!*labels)
        return FAIL_NO_MEMORY();

    char *texts = (char *)(*labels + most);
    *is_set = scanner_start(&scanner, "the tag", tag, texts) == TSDB_OK && set_scan(&scanner, *labels, count) &&
              labels_settle(*labels, count) == TSDB_OK;
    if (!*is_set) {
        **labels = (tsdb_label){PLAIN_LABEL, memcpy(texts, tag, length + 1)};
        *count = 1;
    }
    return TSDB_OK;
}

static char *quoted_put(char *out, const char *text)
{
    *out++ = '"';
    for (; *text; text++) {
        if (*text == '"' || *text == '\\' || *text == '\n')
            *out++ = '\\';
        *out++ = (char)(*text == '\n' ? 'n' : *text);
    }
    *out++ = '"';
    return out;
}

/* Writes sorted labels as a canonical set, for the caller to free. */
static tsdb_status set_write(const tsdb_label *labels, size_t count, char **set)
{
    size_t room = sizeof "{}";

    for (size_t i = 0; i < count; i++)
        room += 2 * (strlen(labels[i].name) + strlen(labels[i].value)) + sizeof "\"\"=\"\"";
    char *out = *set = array_new(room, 1);
    if (!out)
        return FAIL_NO_MEMORY();

    *out++ = '{';
    for (size_t i = 0; i < count; i++) {
        const char *name = labels[i].name;
        if (i > 0)
            *out++ = ',';
        out = name[label_name_span(name, SIZE_MAX)] ? quoted_put(out, name) : stpcpy(out, name);
        *out++ = '=';
        out = quoted_put(out, labels[i].value);
    }
    memcpy(out, "}", sizeof "}");
    return TSDB_OK;
}

tsdb_status tag_respell(const char *tag, char **canonical)
{
    size_t length = strnlen(tag, TSDB_NAME_MAX + 1), count = 0;
    struct labels stored;
    tsdb_label *labels = NULL;
    bool is_set = false;

    *canonical = NULL;
    if (length > TSDB_NAME_MAX || !memchr(tag, '{', length))
        return TSDB_OK;
    labels_parse((struct bytes){(const uint8_t *)tag, length}, &stored);

    tsdb_status status = stored.is_set ? TSDB_OK : tag_split(tag, &labels, &count, &is_set);
    if (status == TSDB_OK && is_set)
        status = set_write(labels, count, canonical);
    free(labels);
    return status;
}

tsdb_status name_check_spelled(tsdb_kind kind, const char *name, size_t *length)
{
    char *canonical = NULL;
    size_t canonical_length;
    tsdb_status status = name_check(kind, name, length);

    /* Escapes at most double a text. */
    if (status == TSDB_OK && kind == TSDB_TAG && *length > TSDB_NAME_MAX / 2)
        status = tag_respell(name, &canonical);
    if (canonical)
        status = name_check(kind, canonical, &canonical_length);
    free(canonical);
    return status;
}

static tsdb_status tag_give(const char *text, char *tag, size_t room)
{
    size_t length;
    tsdb_status status = name_check(TSDB_TAG, text, &length);

    if (status == TSDB_OK && length >= room)
        return FAIL(TSDB_TOO_SMALL, "the tag needs room for %zu bytes", length + 1);
    if (status == TSDB_OK)
        memmove(tag, text, length + 1);
    return status;
}

tsdb_status tsdb_tag_normalize(const char *given, char *tag, size_t room)
{
    REQUIRE(given && tag);
    char *canonical = NULL;
    tsdb_status status = tag_respell(given, &canonical);

    if (status == TSDB_OK)
        status = tag_give(canonical ? canonical : given, tag, room);
    free(canonical);
    return status;
}

tsdb_status tsdb_tag_build(const tsdb_label *labels, size_t count, char *tag, size_t room)
{
    REQUIRE((labels || count == 0) && tag);
    tsdb_label *sorted = array_new(count, sizeof *sorted), *inner = NULL;
    tsdb_status status = sorted ? TSDB_OK : FAIL_NO_MEMORY();
    size_t inner_count;
    bool needs_braces = true;
    char *set = NULL;

    for (size_t i = 0; status == TSDB_OK && i < count; i++) {
        sorted[i] = labels[i];
        if (!labels[i].name || !*labels[i].name || !labels[i].value)
            status = FAIL(TSDB_INVALID, "label %zu has no name, or its value is NULL", i);
    }
    if (status == TSDB_OK)
        status = labels_settle(sorted, &count);
    if (status == TSDB_OK && count == 1 && strcmp(sorted->name, PLAIN_LABEL) == 0)
        status = tag_split(sorted->value, &inner, &inner_count, &needs_braces);
    if (status == TSDB_OK && needs_braces)
        status = set_write(sorted, count, &set);
    if (status == TSDB_OK)
        status = tag_give(needs_braces ? set : sorted->value, tag, room);
    free(set);
    free(inner);
    free(sorted);
    return status;
}

tsdb_status tsdb_tag_split(const char *tag, tsdb_label **labels, size_t *count)
{
    REQUIRE(labels && count);
    size_t length;
    bool is_set;
    tsdb_status status = name_check(TSDB_TAG, tag, &length);

    *labels = NULL;
    *count = 0;
    return status == TSDB_OK ? tag_split(tag, labels, count, &is_set) : status;
}

void tsdb_labels_free(tsdb_label *labels)
{
    free(labels);
}
