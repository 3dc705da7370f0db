/* Writes the sample chunks into a folder, as the fuzzer's first corpus. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/samples.h"

static bool chunk_save(const struct chunk *chunk, const char *path)
{
    FILE *file = fopen(path, "wb");

    if (!file)
        return false;
    bool written = fwrite(chunk->bytes, chunk->summary.bytes, 1, file) == 1;
    return fclose(file) == 0 && written;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        (void)fputs("usage: fuzz_seeds FOLDER\n", stderr);
        return EXIT_FAILURE;
    }
    for (unsigned number = 0; number < SAMPLE_COUNT; number++) {
        char path[PATH_MAX];
        struct chunk_list chunks = sample_encode(number);

        (void)snprintf(path, sizeof path, "%s/seed-%03u", argv[1], number);
        bool saved = chunk_save(&chunks.items[0], path);
        chunk_list_free(&chunks);
        if (!saved) {
            perror(path);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
