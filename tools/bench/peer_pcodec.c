/* Hands rows to the Python script that runs Pcodec, and reads its figures. */
#include "tools/bench/peer_pcodec.h"

#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/bench/bench.h"

#define SCRIPT_SUFFIX "-pcodec.py"
/* How the script tells that it could not import Pcodec. */
#define PCODEC_ABSENT 3

static bool script_find(char *path, size_t size)
{
    ssize_t length = readlink("/proc/self/exe", path, size - sizeof SCRIPT_SUFFIX);

    if (length > 0)
        memcpy(path + length, SCRIPT_SUFFIX, sizeof SCRIPT_SUFFIX);
    return length > 0 && access(path, R_OK) == 0;
}

/* Returns the script's exit status. */
static int script_run(char *script, FILE *input, FILE *output)
{
    char *const arguments[] = {"python3", script, "/dev/stdin", NULL};
    posix_spawn_file_actions_t actions;
    pid_t child;
    int status = 0;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    int error = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        return PCODEC_ABSENT;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

bool pcodec_measure(const struct columns *rows, struct pcodec_result *result)
{
    const void *const columns[] = {rows->series, rows->times, rows->values};
    double *const figures[] = {&result->times_bytes, &result->values_bytes, &result->encode_seconds,
                               &result->decode_seconds};
    char script[PATH_MAX], line[256], *at = line;

    if (!script_find(script, sizeof script))
        return false;
    FILE *input = tmpfile(), *output = tmpfile();
    for (size_t i = 0; i < 3; i++) {
        if (!input || !output || fwrite(columns[i], sizeof(uint64_t), rows->count, input) != rows->count ||
            fflush(input) != 0)
            die("cannot write a temporary file for Pcodec");
    }
    int status = script_run(script, input, output);
    if (status != PCODEC_ABSENT &&
        (status != 0 || fseek(output, 0, SEEK_SET) != 0 || !fgets(line, sizeof line, output)))
        die("%s failed", script);
    for (size_t i = 0; status == 0 && i < 4; i++)
        *figures[i] = strtod(at, &at);
    (void)fclose(output);
    (void)fclose(input);
    return status == 0;
}
