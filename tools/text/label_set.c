/* Passes labels between slices and the library's tsdb_tag_ calls, which take terminated strings. */
#include "tools/text/label_set.h"
#include "tools/text/utf8.h"

#include <stdlib.h>
#include <tsdb.h>

static int compare_names(const void *left, const void *right)
{
    return slices_compare(((const struct label *)left)->name, ((const struct label *)right)->name);
}

/* Copies a text into reserved room, and terminates it. */
static const char *text_copy(struct buffer *texts, struct slice text)
{
    char *copy = texts->bytes + texts->length;

    if (text.length > 0)
        memcpy(copy, text.bytes, text.length);
    copy[text.length] = '\0';
    texts->length += text.length + 1;
    return copy;
}

bool label_set_read(struct slice tag, struct buffer *labels, struct buffer *texts)
{
    char canonical[TSDB_NAME_MAX + 1];
    tsdb_label *split = NULL;
    size_t count = 0;

    labels->length = texts->length = 0;
    if (!buffer_reserve(texts, 2 * (tag.length + sizeof PLAIN_LABEL + 1)))
        return false;

    /* A set that is stored in another spelling than the canonical one is a plain tag. */
    const char *text = text_copy(texts, tag);
    tsdb_status status = *text == '{' ? tsdb_tag_normalize(text, canonical, sizeof canonical) : TSDB_INVALID;
    if (status == TSDB_OK)
        status = strcmp(text, canonical) == 0 ? tsdb_tag_split(text, &split, &count) : TSDB_INVALID;
    for (size_t i = 0; i < count; i++) {
        struct label label = {slice_of(text_copy(texts, slice_of(split[i].name))),
                              slice_of(text_copy(texts, slice_of(split[i].value)))};
        buffer_add(labels, &label, sizeof label);
    }
    if (status != TSDB_OK)
        buffer_add(labels, &(struct label){slice_of(PLAIN_LABEL), tag}, sizeof(struct label));
    tsdb_labels_free(split);
    return status != TSDB_NO_MEMORY && !labels->failed;
}

/* Adds a text for the caller's message, where the labels make no valid tag. It has the same NULs and bad UTF-8 as the
 * labels, and with `is_long` it is too long as well. */
static void invalid_tag_add(struct buffer *out, const struct label *labels, size_t count, bool is_long)
{
    size_t start = out->length;

    for (size_t i = 0; i < count; i++) {
        buffer_add_byte(out, i == 0 ? '{' : ',');
        buffer_add(out, labels[i].name.bytes, labels[i].name.length);
        buffer_add_text(out, "=\"");
        buffer_add(out, labels[i].value.bytes, labels[i].value.length);
        buffer_add_byte(out, '"');
    }
    buffer_add_byte(out, '}');
    while (is_long && !out->failed && out->length - start <= TSDB_NAME_MAX)
        buffer_add_byte(out, ' ');
}

const struct label *label_set_write(struct buffer *out, struct label *labels, size_t count)
{
    struct buffer scratch = {0};
    size_t bytes = 0, filled = 0, ordered = 1;
    bool has_nul = false;
    char tag[TSDB_NAME_MAX + 1];

    /* Most senders sort their labels. */
    while (ordered < count && compare_names(&labels[ordered - 1], &labels[ordered]) < 0)
        ordered++;
    if (ordered < count)
        qsort(labels, count, sizeof *labels, compare_names);
    for (size_t i = 0; i < count; i++) {
        if (labels[i].name.length == 0 || (ordered < count && i > 0 && compare_names(&labels[i - 1], &labels[i]) == 0))
            return &labels[i];
        bytes += labels[i].name.length + labels[i].value.length + 2;
    }
    out->failed |= !buffer_allot(&scratch, count * sizeof(tsdb_label) + bytes);
    if (scratch.failed)
        return NULL;

    tsdb_label *copies = (tsdb_label *)(void *)scratch.bytes;
    scratch.length = count * sizeof *copies;
    for (size_t i = 0; i < count; i++) {
        const struct label *label = &labels[i];
        if (label->value.length == 0)
            continue;
        tsdb_label copy = copies[filled++] =
            (tsdb_label){text_copy(&scratch, label->name), text_copy(&scratch, label->value)};
        has_nul |= strlen(copy.name) < label->name.length || strlen(copy.value) < label->value.length;
    }

    tsdb_status status = has_nul ? TSDB_INVALID : tsdb_tag_build(copies, filled, tag, sizeof tag);
    out->failed |= status == TSDB_NO_MEMORY;
    if (status == TSDB_OK)
        buffer_add_text(out, tag);
    else
        invalid_tag_add(out, labels, count,
                        !has_nul && utf8_is_valid(slice_from((struct slice){scratch.bytes, scratch.length},
                                                             count * sizeof *copies)));
    buffer_free(&scratch);
    return NULL;
}
