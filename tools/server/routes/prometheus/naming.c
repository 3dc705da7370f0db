/* Respells names, and keeps a series' labels distinct and sorted. */
#include "tools/server/routes/prometheus/naming.h"

#include "tools/text/utf8.h"

#include <stdio.h>

/* What respelling can add to a name: an underscore in front, and one behind with a number. */
#define GROWTH_BYTES 24

/* Gives where the label is, or belongs. */
static bool find(const struct naming *naming, struct slice name, size_t *place)
{
    size_t end;
    const struct label *labels = naming_labels(naming, &end);

    for (*place = 0; *place < end;) {
        size_t middle = (*place + end) / 2;
        int order = slices_compare(labels[middle].name, name);
        if (order == 0) {
            *place = middle;
            return true;
        }
        if (order < 0)
            *place = middle + 1;
        else
            end = middle;
    }
    return false;
}

/* Into reserved room. False if the name is taken. */
static bool insert(struct naming *naming, struct label label)
{
    size_t place;

    if (find(naming, label.name, &place))
        return false;

    char *at = naming->labels.bytes + place * sizeof label;
    memmove(at + sizeof label, at, naming->labels.length - place * sizeof label);
    memcpy(at, &label, sizeof label);
    naming->labels.length += sizeof label;
    return true;
}

static bool is_allowed(char byte, bool in_metric)
{
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || is_digit(byte) || byte == '_' ||
           (in_metric && byte == ':');
}

const char *naming_fault(struct slice name)
{
    if (name.length > TSDB_NAME_MAX)
        return "too many bytes";
    if (memchr(name.bytes, '\0', name.length))
        return "a NUL byte";
    return utf8_is_valid(name) ? NULL : "bytes that are not UTF-8";
}

bool naming_suits(const struct naming *naming, struct slice name, bool is_metric)
{
    size_t length = 0;

    while (length < name.length && is_allowed(name.bytes[length], is_metric))
        length++;
    return naming->verbatim || (length == name.length && !is_digit(name.bytes[0]));
}

/* Copies a name into reserved room, with an underscore for each character that the client would refuse. */
static struct slice respell(struct naming *naming, struct slice name, bool is_metric)
{
    struct buffer *out = &naming->spellings;
    size_t start = out->length;

    if (!naming->verbatim && is_digit(name.bytes[0]))
        buffer_add_byte(out, '_');
    for (size_t i = 0; i < name.length; i++) {
        bool continues_character = (name.bytes[i] & 0xc0) == 0x80;
        if (naming->verbatim || is_allowed(name.bytes[i], is_metric))
            buffer_add_byte(out, name.bytes[i]);
        else if (!continues_character)
            buffer_add_byte(out, '_');
    }
    naming->respelled = true;
    return (struct slice){out->bytes + start, out->length - start};
}

void naming_add_metric_glob(const struct naming *naming, struct slice shown, struct buffer *out)
{
    for (size_t i = 0; i < shown.length; i++) {
        char byte = shown.bytes[i];

        /* An underscore stands for one character, or for none if it is in front of a leading digit. */
        if (byte == '_' && !naming->verbatim)
            byte = i == 0 && shown.length > 1 && is_digit(shown.bytes[1]) ? '*' : '?';
        else if (strchr("*?[\\", byte))
            buffer_add_byte(out, '\\');
        buffer_add_byte(out, byte);
    }
}

/* A name that is taken gets the series' next number. */
static void insert_respelled(struct naming *naming, struct label label, unsigned *number)
{
    label.name = respell(naming, label.name, false);

    char *end = naming->spellings.bytes + naming->spellings.length;
    size_t stem = label.name.length;
    while (!insert(naming, label))
        label.name.length = stem + (size_t)snprintf(end, GROWTH_BYTES - 1, "_%u", ++*number);
    naming->spellings.length += label.name.length - stem;
}

/* Reserves all the room at once, since the labels point into it. */
static bool begin(struct naming *naming, struct slice metric, size_t label_count, size_t name_bytes)
{
    naming->labels.length = naming->spellings.length = 0;
    naming->respelled = false;
    if (!buffer_reserve(&naming->labels, (label_count + 1) * sizeof(struct label)) ||
        !buffer_reserve(&naming->spellings, metric.length + name_bytes + (label_count + 1) * GROWTH_BYTES))
        return false;
    if (!naming_suits(naming, metric, true))
        metric = respell(naming, metric, true);
    return insert(naming, (struct label){slice_of(TSDB_METRIC_LABEL), metric});
}

bool naming_show_metric(struct naming *naming, const char *metric)
{
    return begin(naming, slice_of(metric), 0, 0);
}

bool naming_show(struct naming *naming, const char *tag, const char *metric, bool with_origin)
{
    unsigned number = 1;

    if (!label_set_read(slice_of(tag), &naming->stored, &naming->texts))
        return false;

    const struct label *stored = (const struct label *)naming->stored.bytes;
    size_t count = naming->stored.length / sizeof *stored;
    if (!begin(naming, slice_of(metric), count + 1, strlen(tag) + strlen(ORIGIN_LABEL)))
        return false;

    /* Labels that need no respelling go in first, so that they keep their names. */
    for (size_t i = 0; i < count; i++) {
        if (naming_suits(naming, stored[i].name, false))
            insert(naming, stored[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (!naming_suits(naming, stored[i].name, false) || is_metric_label(stored[i].name))
            insert_respelled(naming, stored[i], &number);
    }
    /* The set {tag="a"} looks like the plain tag a. */
    naming->respelled |=
        count == 1 && stored[0].value.bytes != tag && slice_starts_with(slice_of(tag), "{" PLAIN_LABEL "=");
    if (!with_origin || !naming->respelled)
        return true;

    naming->origin.length = 0;
    buffer_add_format(&naming->origin, "%s %s", metric, tag);
    insert_respelled(naming, (struct label){slice_of(ORIGIN_LABEL), {naming->origin.bytes, naming->origin.length}},
                     &number);
    return !naming->origin.failed;
}

void naming_add_key(const struct naming *naming, struct buffer *out)
{
    size_t count;
    const struct label *labels = naming_labels(naming, &count);

    for (size_t i = 0; i < count; i++) {
        buffer_add(out, labels[i].name.bytes, labels[i].name.length);
        buffer_add_byte(out, '\0');
        buffer_add(out, labels[i].value.bytes, labels[i].value.length);
        buffer_add_byte(out, '\0');
    }
}

struct slice naming_value(const struct naming *naming, struct slice name)
{
    size_t place, count;

    return find(naming, name, &place) ? naming_labels(naming, &count)[place].value : slice_of("");
}

void naming_free(struct naming *naming)
{
    buffer_free(&naming->labels);
    buffer_free(&naming->stored);
    buffer_free(&naming->texts);
    buffer_free(&naming->spellings);
    buffer_free(&naming->origin);
}
