/* Hands rows to the Python script that runs Pcodec, and reads its figures. */
#include "tools/bench/peer_pcodec.h"

#include "tools/bench/bench.h"
#include "tools/bench/process.h"

struct pcodec_result pcodec_measure(const struct columns *rows, unsigned repeats)
{
    const void *const columns[] = {rows->series, rows->times, rows->values};
    struct pcodec_result result = {0};
    FILE *input = temporary_file();

    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) {
        if (fwrite(columns[i], sizeof(uint64_t), rows->count, input) != rows->count || fflush(input) != 0)
            die("cannot write a temporary file for Pcodec");
    }
    output_take(script_run("pcodec", (const char *[]){spelled("%u", repeats), NULL}, fileno(input)), &result,
                sizeof result);
    (void)fclose(input);
    return result;
}
