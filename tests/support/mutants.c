/* Mutates chunks. */
#include "tests/support/mutants.h"

#include "codec_gpu/runtime/memory.h"
#include "tests/support/harness.h"
#include "tests/support/seal.h"

/* The headers of a piece's numbers, stream and leaf seldom take more, unless the numbers are on a lattice. */
#define HEADER_BITS 128
/* Long enough to move a header with the start of its body. */
#define SPLICE_MAX_BYTES 64

enum mutation { FLIP_IN_HEADER, FLIP_ANYWHERE, OVERWRITE, OVERWRITE_DIRECTORY, SPLICE, SPLICE_HEADER, TRUNCATE };

static struct vector vectors[CHUNK_MAX_VECTORS];

bool mutants_add_copy(struct chunk_list *mutants, const uint8_t *bytes, size_t size)
{
    struct chunk chunk = {.bytes = memcpy(array_new(size, 1), bytes, size)};

    chunk_seal(chunk.bytes, size);
    bool parses = chunk_read(chunk.bytes, size, vectors, &chunk.summary) == CODEC_OK;
    assert_ok(LIST_RESERVE(mutants, 1));
    mutants->items[mutants->count++] = chunk;
    return parses;
}

/* The byte at which one of a valid chunk's pieces starts. */
static size_t random_piece(const struct chunk *chunk)
{
    assert_ok(chunk_read_expecting(chunk->bytes, chunk->summary.bytes, &chunk->summary, vectors));
    const struct vector *vector = &vectors[random_below(chunk->summary.vectors)];
    const uint16_t starts[] = {vector->times_at, vector->keys_at, vector->values_at,
                               vector->dictionary_at ? vector->dictionary_at : vector->values_at};

    return RANDOM_OF(starts) * sizeof(uint32_t);
}

static void splice(uint8_t *bytes, size_t size, size_t to, const struct chunk *donor, size_t from)
{
    size_t length = 1 + random_below(SPLICE_MAX_BYTES), room = MIN(size - to, donor->summary.bytes - from);

    memcpy(bytes + to, donor->bytes + from, MIN(length, room));
}

/* Alters a copy of the parent, and returns how much of it to keep. */
static size_t mutate(uint8_t *bytes, const struct chunk *parent, const struct chunk *donor)
{
    static const enum mutation mutations[] = {
        FLIP_IN_HEADER, FLIP_IN_HEADER, FLIP_IN_HEADER, FLIP_IN_HEADER,      FLIP_ANYWHERE, FLIP_ANYWHERE,
        OVERWRITE,      SPLICE,         SPLICE_HEADER,  OVERWRITE_DIRECTORY, TRUNCATE,
    };
    const uint8_t fillings[] = {0, 1, INT8_MAX, INT8_MAX + 1, UINT8_MAX, (uint8_t)random_bits()};
    size_t size = parent->summary.bytes, piece = random_piece(parent), anywhere = random_below(size);
    uint8_t filling = RANDOM_OF(fillings);
    struct chunk_header header;

    memcpy(&header, parent->bytes, sizeof header);
    size_t directory = header.directory_at * sizeof(uint32_t), bit = random_below(HEADER_BITS);
    switch (RANDOM_OF(mutations)) {
    case FLIP_IN_HEADER: /* A piece fills each little-endian word from the top. Its slack makes room for any bit. */
        bytes[piece + (bit / 8 ^ 3)] ^= 0x80U >> bit % 8;
        break;
    case FLIP_ANYWHERE:
        bytes[anywhere] ^= 1U << bit % 8;
        break;
    case OVERWRITE:
        bytes[anywhere] = filling;
        break;
    case OVERWRITE_DIRECTORY:
        bytes[directory + random_below(size - CHUNK_CHECKSUM_BYTES - directory)] = filling;
        break;
    case SPLICE:
        splice(bytes, size, anywhere, donor, random_below(donor->summary.bytes));
        break;
    case SPLICE_HEADER:
        splice(bytes, size, piece, donor, random_piece(donor));
        break;
    case TRUNCATE: /* Mostly within the directory, since the header's sizes give any deeper cut away. */
        return size - 1 - random_below(random_below(4) ? size - directory : size);
    }
    return size;
}

bool mutants_add(struct chunk_list *mutants, const struct chunk *parent, const struct chunk *donor)
{
    static uint8_t bytes[CHUNK_MAX_BYTES];
    size_t size = parent->summary.bytes;

    memcpy(bytes, parent->bytes, size);
    do {
        size_t kept = mutate(bytes, parent, donor);
        size = MIN(size, kept);
    } while (random_below(3) == 0);
    return mutants_add_copy(mutants, bytes, size);
}

void mutants_free(struct chunk_list *mutants)
{
    for (size_t i = 0; i < mutants->count; i++)
        free(mutants->items[i].bytes);
    free(mutants->items);
    *mutants = (struct chunk_list){0};
}
