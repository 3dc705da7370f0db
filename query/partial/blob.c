/* Writes a partial result as bytes, and reads it back with every size and number checked. */
#include "query/partial/partial_result.h"

#include <xxhash.h>

#define MAGIC "tsdbpart"
#define VERSION 5

/* The words, the sources, the texts and the names follow, and then a checksum of all. */
struct header {
    char magic[sizeof MAGIC - 1];
    uint64_t version;
    uint64_t word_count, source_count, text_bytes, name_bytes;
    struct question question;
    struct totals totals;
};

#define FAIL_BLOB(why) FAIL(TSDB_DAMAGED, "the partial result is damaged: " why)

static uint8_t *bytes_put(uint8_t *at, const void *bytes, size_t size)
{
    return size > 0 ? (uint8_t *)memcpy(at, bytes, size) + size : at;
}

tsdb_status partial_result_write(const struct partial_result *part, tsdb_partial *partial)
{
    struct header header = {{0},
                            VERSION,
                            part->words.count,
                            part->sources.count,
                            part->texts.count,
                            part->names.count,
                            part->question,
                            part->totals};
    size_t size = sizeof header + (header.word_count + header.source_count) * sizeof(uint64_t) + header.text_bytes +
                  header.name_bytes;
    uint8_t *bytes = array_new(size + sizeof(uint64_t), 1);

    if (!bytes)
        return FAIL_NO_MEMORY();
    memcpy(header.magic, MAGIC, sizeof header.magic);
    uint8_t *at = bytes_put(bytes, &header, sizeof header);
    at = bytes_put(at, part->words.items, header.word_count * sizeof(uint64_t));
    at = bytes_put(at, part->sources.items, header.source_count * sizeof(uint64_t));
    at = bytes_put(at, part->texts.items, header.text_bytes);
    at = bytes_put(at, part->names.items, header.name_bytes);
    bytes_put(at, &(uint64_t){XXH3_64bits(bytes, size)}, sizeof(uint64_t));
    *partial = (tsdb_partial){bytes, size + sizeof(uint64_t)};
    return TSDB_OK;
}

static tsdb_status header_read(tsdb_partial partial, struct header *header)
{
    const uint8_t *bytes = partial.data;
    uint64_t sum = 0;

    if (!bytes || partial.bytes < offsetof(struct header, word_count) ||
        memcmp(bytes, MAGIC, sizeof header->magic) != 0)
        return FAIL(TSDB_DAMAGED, "the bytes are no partial result");
    memcpy(header, bytes, offsetof(struct header, word_count));
    if (header->version > VERSION)
        return FAIL(TSDB_NEWER_FORMAT, "the partial result has version %llu, and this tsdb reads %d; upgrade it",
                    (unsigned long long)header->version, VERSION);
    if (header->version < VERSION)
        return FAIL(TSDB_INVALID, "the partial result has version %llu, and this tsdb reads %d; upgrade its sender",
                    (unsigned long long)header->version, VERSION);
    if (partial.bytes < sizeof *header + sizeof sum)
        return FAIL_BLOB("it is cut short");

    size_t size = partial.bytes - sizeof sum, rest = size - sizeof *header;
    memcpy(header, bytes, sizeof *header);
    memcpy(&sum, bytes + size, sizeof sum);
    if (sum != XXH3_64bits(bytes, size))
        return FAIL_BLOB("it fails its checksum");
    if (header->word_count > rest || header->source_count > rest || header->text_bytes > rest ||
        header->name_bytes > rest ||
        (header->word_count + header->source_count) * sizeof(uint64_t) + header->text_bytes + header->name_bytes !=
            rest)
        return FAIL_BLOB("its sizes do not add up");
    return TSDB_OK;
}

static tsdb_status texts_take(text_list *list, const uint8_t *bytes, size_t size)
{
    if (size > 0 && bytes[size - 1] != '\0')
        return FAIL_BLOB("a text has no end");

    tsdb_status status = LIST_RESERVE(list, size + 1);
    if (status == TSDB_OK)
        memcpy(list->items, bytes, list->count = size);
    return status;
}

static tsdb_status names_check(struct partial_result *part)
{
    const char *before = NULL;

    for (const char *name = part->names.items; name < part->names.items + part->names.count; name += strlen(name) + 1) {
        if ((before && strcmp(before, name) >= 0) || ++part->name_count > UINT32_MAX / 2)
            return FAIL_BLOB("its names are out of order");
        before = name;
    }
    return TSDB_OK;
}

static bool row_names_exist(const struct partial_result *part, const uint64_t *row)
{
    bool exist = true;

    for (uint32_t i = 0; i < part->name_words; i++)
        exist &= row[i] < part->name_count;
    return exist;
}

static tsdb_status rows_check(const struct partial_result *part)
{
    if (part->words.count % part->row_words != 0)
        return FAIL_BLOB("a row is cut short");
    for (size_t row = 0; row < partial_result_rows(part); row++)
        if (!row_names_exist(part, partial_result_row(part, row)) ||
            (row > 0 &&
             partial_result_compare(part, partial_result_row(part, row - 1), partial_result_row(part, row)) >= 0))
            return FAIL_BLOB("a row is out of order, or has no name");
    return TSDB_OK;
}

tsdb_status partial_result_read(struct partial_result *part, tsdb_partial partial)
{
    struct header header = {0};
    tsdb_status status = header_read(partial, &header);

    if (status == TSDB_OK)
        status = LIST_RESERVE(&part->words, header.word_count + 1);
    if (status == TSDB_OK)
        status = LIST_RESERVE(&part->sources, header.source_count + 1);
    if (status != TSDB_OK)
        return status;

    const uint8_t *words = (const uint8_t *)partial.data + sizeof header;
    const uint8_t *sources = words + header.word_count * sizeof(uint64_t);
    const uint8_t *texts = sources + header.source_count * sizeof(uint64_t);
    part->question = header.question;
    part->totals = header.totals;
    part->words.count = header.word_count;
    memcpy(part->words.items, words, header.word_count * sizeof(uint64_t));
    part->sources.count = header.source_count;
    memcpy(part->sources.items, sources, header.source_count * sizeof(uint64_t));
    status = texts_take(&part->texts, texts, header.text_bytes);
    if (status == TSDB_OK)
        status = texts_take(&part->names, texts + header.text_bytes, header.name_bytes);
    if (status == TSDB_OK)
        status = names_check(part);
    if (status == TSDB_OK)
        status = partial_result_shape(part);
    return status == TSDB_OK ? rows_check(part) : status;
}

void tsdb_partial_free(tsdb_partial *partial)
{
    if (partial) {
        free((void *)partial->data);
        *partial = (tsdb_partial){0};
    }
}
