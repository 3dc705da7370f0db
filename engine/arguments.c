/* Reads and writes structs of other versions' sizes, and validates names. */
#include "engine/arguments.h"

#include "codec_gpu/format/inline.h"

/* No struct comes near this; a larger size is a field that was never set. */
#define SIZED_MAX_BYTES 4096

static tsdb_status size_read(const void *given, const char *type, size_t *size)
{
    memcpy(size, given, sizeof *size);
    if (*size < sizeof *size || *size > SIZED_MAX_BYTES || *size % sizeof *size != 0)
        return FAIL(TSDB_INVALID, "set the size field of %s to sizeof(%s)", type, type);
    return TSDB_OK;
}

tsdb_status sized_read(void *own, size_t own_size, const void *given, const char *type)
{
    size_t size = 0;
    tsdb_status status = given ? size_read(given, type, &size) : TSDB_OK;

    memset(own, 0, own_size);
    if (status != TSDB_OK || !given)
        return status;
    for (size_t i = own_size; i < size; i++) {
        if (((const char *)given)[i] != 0)
            return FAIL(TSDB_INVALID, "%s sets a field that tsdb " TSDB_VERSION " does not have", type);
    }
    memcpy(own, given, MIN(size, own_size));
    return TSDB_OK;
}

tsdb_status sized_write(void *given, const void *own, size_t own_size, const char *type)
{
    size_t size;
    tsdb_status status = size_read(given, type, &size);

    if (status == TSDB_OK) {
        memset(given, 0, size);
        memcpy(given, own, MIN(size, own_size));
        memcpy(given, &size, sizeof size);
    }
    return status;
}

const char *kind_word(tsdb_kind kind)
{
    return kind == TSDB_TAG ? "tag" : "metric";
}

/* The length of the UTF-8 character that starts a terminated string, or 0 if it is malformed. */
static size_t character_length(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = 0;

    if (text[0] < 0x80)
        return 1;
    while (text[0] & 0x80 >> length)
        length++;
    if (length < 2 || length > 4)
        return 0;
    uint32_t point = text[0] & 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (text[i] & 0x3f);
    }
    return point < least[length] || point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff) ? 0 : length;
}

tsdb_status name_check(tsdb_kind kind, const char *name, size_t *length)
{
    *length = name ? strnlen(name, TSDB_NAME_MAX + 1) : 0;
    if (*length == 0)
        return FAIL(TSDB_INVALID, "a %s cannot be empty", kind_word(kind));
    if (*length > TSDB_NAME_MAX)
        return FAIL(TSDB_INVALID, "a %s may have up to %d bytes", kind_word(kind), TSDB_NAME_MAX);
    for (size_t at = 0, step; at < *length; at += step) {
        step = character_length((const unsigned char *)name + at);
        if (step == 0)
            return FAIL(TSDB_INVALID, "a %s must be UTF-8, and byte %zu of this one is not", kind_word(kind), at + 1);
    }
    return TSDB_OK;
}
