/* Reads and checks a chunk's header and directory. */
#include "codec_gpu/format/chunk.h"

#include "codec_gpu/format/varint.h"

_Static_assert(sizeof(struct chunk_header) == CHUNK_HEADER_WORDS * sizeof(uint32_t), "the header is read in place");

struct time_vector {
    int64_t first, last;
    uint16_t rows, at, end;
};

struct directory {
    struct varint_reader reader;
    uint32_t next_word;
    uint32_t end_word;
    uint16_t dictionary_at; /* of the latest */
};

void chunk_summary_add(struct chunk_summary *summary, const struct vector *vector)
{
    struct box box = vector_box(vector);

    summary->metrics = summary->vectors ? metric_range_union(summary->metrics, box_metrics(&box)) : box_metrics(&box);
    summary->box = summary->vectors++ ? box_union(summary->box, box) : box;
    summary->has_remainders |= (vector->traits & TRAIT_REMAINDERS) != 0;
    summary->rows += vector->rows;
    summary->mixed_vectors += vector_is_mixed(vector);
}

static void require(struct directory *directory, bool condition)
{
    directory->reader.invalid |= !condition;
}

/* Steps over the next piece, and returns where it ends. */
static uint16_t piece_take(struct directory *directory, uint64_t words)
{
    if (words == 0 || words > directory->end_word - directory->next_word)
        directory->reader.invalid = true;
    else
        directory->next_word += (uint32_t)words;
    return (uint16_t)directory->next_word;
}

static int64_t later_time_take(struct directory *directory, int64_t from, uint64_t unit)
{
    uint64_t offset;
    bool overflows = __builtin_mul_overflow(varint_get(&directory->reader, UINT64_MAX), unit, &offset);

    require(directory, !overflows && offset <= time_offset(from, INT64_MAX));
    return time_at_offset(from, offset);
}

static void time_vectors_take(struct directory *directory, const struct chunk_header *header, struct time_vector *times)
{
    uint64_t unit = varint_get(&directory->reader, UINT64_MAX);
    int64_t previous = time_base(header->time_high_word);

    for (uint32_t i = 0; i < header->time_vectors; i++) {
        times[i].first = previous = later_time_take(directory, previous, i ? unit : 1);
        times[i].last = later_time_take(directory, times[i].first, unit);
        times[i].rows = (uint16_t)(VECTOR_ROWS - varint_get(&directory->reader, VECTOR_ROWS - 1));

        uint64_t piece = varint_get(&directory->reader, UINT64_MAX);
        if (piece % 2 == 1 && piece / 2 < i) {
            times[i].at = times[i - 1 - piece / 2].at;
            times[i].end = times[i - 1 - piece / 2].end;
        } else {
            require(directory, piece % 2 == 0);
            times[i].at = (uint16_t)directory->next_word;
            times[i].end = piece_take(directory, piece / 2);
        }
    }
}

static uint64_t series_take(struct directory *directory, uint64_t previous)
{
    uint64_t tag = series_tag(previous) + varint_get(&directory->reader, UINT32_MAX - series_tag(previous));
    return series_key((uint32_t)tag, (uint32_t)varint_get(&directory->reader, UINT32_MAX));
}

/* A size of 0 stands for the latest dictionary again. */
static uint16_t dictionary_take(struct directory *directory)
{
    uint64_t words = varint_get(&directory->reader, UINT64_MAX);

    if (words > 0) {
        directory->dictionary_at = (uint16_t)directory->next_word;
        piece_take(directory, words);
    }
    require(directory, directory->dictionary_at != 0);
    return directory->dictionary_at;
}

/* Most vectors have the next series, and only values. Their heads take two bytes at most, and the numbers of their
 * times one. This takes a run of such vectors after the first of `vectors`, up to a series, and returns how many. */
static uint32_t plain_vectors_take(struct directory *directory, const struct time_vector *times, uint32_t time_vectors,
                                   uint64_t last_series, uint32_t most, struct vector *vectors)
{
    const uint8_t *at = directory->reader.at, *const end = directory->reader.end;
    const uint32_t time_limit = MIN(time_vectors, 0x80U), end_word = directory->end_word;
    uint32_t word = directory->next_word, count = 0;

    for (uint64_t series = vectors[0].last_series; count < most && series < last_series && end - at >= 3; count++) {
        const uint32_t is_long = at[0] >> 7, head = (at[0] & 0x7fU) + (is_long ? at[1] * 0x80U : 0);
        const uint32_t words = head >> DIRECTORY_FLAG_BITS, number = at[1 + is_long];

        if ((head & low_mask(DIRECTORY_FLAG_BITS)) != 1 || head >= 0x80 * 0x80 || number >= time_limit ||
            words - 1 >= end_word - word)
            break;
        const struct time_vector *time = &times[number];
        series++;
        vectors[count + 1] =
            (struct vector){series,   series,    time->first,    time->last,     time->rows,
                            time->at, time->end, (uint16_t)word, (uint16_t)word, (uint16_t)(word + words),
                            0,        0};
        word += words;
        at += 2 + is_long;
    }
    directory->reader.at = at;
    directory->next_word = word;
    return count;
}

static void vector_take(struct directory *directory, const struct time_vector *times, uint32_t time_vectors,
                        const struct vector *previous, struct vector *vector)
{
    uint64_t head = varint_get(&directory->reader, UINT64_MAX), series = previous ? previous->last_series : 0;
    bool has_remainders = (head & DIRECTORY_SERIES_MASK) == DIRECTORY_REMAINDERS;
    uint64_t stepping = has_remainders ? varint_get(&directory->reader, UINT64_MAX) : head;
    uint32_t step = stepping & DIRECTORY_SERIES_MASK;

    require(directory, step <= DIRECTORY_NEW_SERIES);
    series = step == DIRECTORY_NEW_SERIES ? series_take(directory, series) : series + step;
    *vector = (struct vector){.first_series = series, .last_series = series};
    if (head & DIRECTORY_DICTIONARY)
        vector->dictionary_at = dictionary_take(directory);
    vector->keys_at = (uint16_t)directory->next_word;
    if (head & DIRECTORY_MIXED) {
        vector->last_series = series_take(directory, series);
        require(directory, vector->last_series > series);
        piece_take(directory, varint_get(&directory->reader, UINT64_MAX));
    }
    vector->values_at = (uint16_t)directory->next_word;
    vector->values_end = piece_take(directory, head >> DIRECTORY_FLAG_BITS);
    if (has_remainders) {
        vector->traits = TRAIT_REMAINDERS;
        piece_take(directory, stepping >> DIRECTORY_SERIES_BITS);
    }

    const struct time_vector *time = &times[varint_get(&directory->reader, time_vectors - 1)];
    vector->first_time = time->first;
    vector->last_time = time->last;
    vector->rows = time->rows;
    vector->times_at = time->at;
    vector->times_end = time->end;

    if (previous && series <= previous->last_series)
        require(directory, series == previous->first_series && !vector_is_mixed(previous) && !vector_is_mixed(vector) &&
                               vector->first_time > previous->last_time);
}

static codec_status header_read(const uint8_t *chunk, size_t bytes, struct chunk_header *header, uint64_t *checksum)
{
    if (bytes < sizeof *header + PIECE_SLACK_BYTES || bytes > CHUNK_MAX_BYTES)
        return FAIL(CODEC_DAMAGED, "its size, %zu bytes, is impossible", bytes);
    memcpy(header, chunk, sizeof *header);
    memcpy(checksum, chunk + bytes - CHUNK_CHECKSUM_BYTES, sizeof *checksum);
    if (*checksum != chunk_checksum(chunk, bytes))
        return FAIL(CODEC_DAMAGED, "its checksum does not match");
    if (memcmp(header->magic, CHUNK_MAGIC, sizeof header->magic) != 0 || header->version == 0)
        return FAIL(CODEC_DAMAGED, "it does not start as a chunk does");
    if (header->version > CHUNK_VERSION || header->reserved != 0)
        return FAIL(CODEC_NEWER_FORMAT, "it has version %u.%u, which needs a newer tsdb", header->version,
                    header->reserved);
    if (header->vectors > CHUNK_MAX_VECTORS || header->time_vectors == 0 || header->time_vectors > header->vectors ||
        header->directory_at < CHUNK_HEADER_WORDS ||
        header->directory_at * sizeof(uint32_t) > bytes - PIECE_SLACK_BYTES)
        return FAIL(CODEC_DAMAGED, "its header has impossible sizes");
    return CODEC_OK;
}

/* Gives a reader of the directory, and returns one of the bounds, which come first in it from version 2 on. */
static struct varint_reader bounds_open(const uint8_t *chunk, size_t bytes, const struct chunk_header *header,
                                        struct varint_reader *rest)
{
    *rest = (struct varint_reader){chunk + header->directory_at * sizeof(uint32_t),
                                   chunk + bytes - CHUNK_CHECKSUM_BYTES, false};
    size_t size = header->version > 1 ? varint_get(rest, CHUNK_MAX_BYTES) : 0;
    const uint8_t *start = rest->at;

    rest->at += MIN(size, (size_t)(rest->end - start));
    return (struct varint_reader){start, rest->at, false};
}

bool chunk_read_bounds(const uint8_t *chunk, const struct chunk_summary *summary, struct value_bounds *bounds)
{
    struct chunk_header header;
    struct varint_reader rest;

    memcpy(&header, chunk, sizeof header);
    struct varint_reader reader = bounds_open(chunk, summary->bytes, &header, &rest);
    for (uint32_t i = 0; i < summary->vectors && !reader.invalid; i++) {
        uint32_t head = (uint32_t)varint_get(&reader, (VECTOR_ROWS + 1) * BOUNDS_FORMS - 1);

        bounds[i] = value_bounds_empty();
        bounds[i].nans = head / BOUNDS_FORMS;
        if (head % BOUNDS_FORMS == BOUNDS_NONE)
            continue;
        struct mapping mapping = bounds_mapping(head % BOUNDS_FORMS);
        int64_t least = zigzag_decode(varint_get(&reader, UINT64_MAX));
        int64_t most = (int64_t)((uint64_t)least + varint_get(&reader, (uint64_t)INT64_MAX - (uint64_t)least));
        if (!mapping_accepts(&mapping, least) || !mapping_accepts(&mapping, most))
            return false;
        bounds[i].least = bits_to_ordered(mapping_decode(&mapping, least));
        bounds[i].most = bits_to_ordered(mapping_decode(&mapping, most));
    }
    return !reader.invalid && reader.at == reader.end;
}

/* Fills in the summary's size, checksum and version, and gives the number of vectors that start up to a series. */
static codec_status directory_read(const uint8_t *chunk, size_t bytes, uint64_t last_series, struct vector *vectors,
                                   struct chunk_summary *summary, uint32_t *count)
{
    struct chunk_header header;
    struct time_vector times[CHUNK_MAX_VECTORS];
    uint32_t taken = 0;

    *count = 0;
    *summary = (struct chunk_summary){.bytes = (uint16_t)bytes, .values = rough_bounds_unknown()};
    codec_status status = header_read(chunk, bytes, &header, &summary->checksum);
    if (status != CODEC_OK)
        return status;

    struct directory directory = {.next_word = CHUNK_HEADER_WORDS, .end_word = header.directory_at};
    summary->version = header.version;
    bounds_open(chunk, bytes, &header, &directory.reader);
    time_vectors_take(&directory, &header, times);
    for (; taken < header.vectors; taken++) {
        vector_take(&directory, times, header.time_vectors, taken ? &vectors[taken - 1] : NULL, &vectors[taken]);
        if (vectors[taken].first_series > last_series)
            break;
        taken += plain_vectors_take(&directory, times, header.time_vectors, last_series, header.vectors - taken - 1,
                                    &vectors[taken]);
    }
    if (directory.reader.invalid || (taken == header.vectors && directory.next_word != directory.end_word))
        return FAIL(CODEC_DAMAGED, "its directory is impossible");
    *count = taken;
    return CODEC_OK;
}

codec_status chunk_read(const uint8_t *chunk, size_t bytes, struct vector *vectors, struct chunk_summary *summary)
{
    uint32_t count;
    codec_status status = directory_read(chunk, bytes, UINT64_MAX, vectors, summary, &count);
    struct chunk_summary own = *summary; /* which the vectors cannot alias */

    for (uint32_t i = 0; i < count; i++)
        chunk_summary_add(&own, &vectors[i]);
    *summary = own;
    return status;
}

static codec_status fail_unexpected(void)
{
    return FAIL(CODEC_DAMAGED, "it is not the chunk that the index describes");
}

codec_status chunk_read_through(const uint8_t *chunk, const struct chunk_summary *expected, uint64_t last_series,
                                struct vector *vectors, uint32_t *count)
{
    struct chunk_summary found;
    codec_status status = directory_read(chunk, expected->bytes, last_series, vectors, &found, count);

    return status == CODEC_OK && (found.checksum != expected->checksum || *count > expected->vectors)
               ? fail_unexpected()
               : status;
}

codec_status chunk_read_expecting(const uint8_t *chunk, size_t bytes, const struct chunk_summary *expected,
                                  struct vector *vectors)
{
    struct chunk_summary found;
    codec_status status = chunk_read(chunk, bytes, vectors, &found);

    if (status == CODEC_OK &&
        (found.checksum != expected->checksum || found.bytes != expected->bytes || found.rows != expected->rows ||
         found.vectors != expected->vectors || found.mixed_vectors != expected->mixed_vectors ||
         found.version != expected->version || found.has_remainders != expected->has_remainders ||
         found.metrics.first < expected->metrics.first || found.metrics.last > expected->metrics.last ||
         memcmp(&found.box, &expected->box, sizeof found.box) != 0))
        return fail_unexpected();
    return status;
}
