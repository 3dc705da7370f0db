/* Runs programs to their end. A measured command runs under a small parent, which reports what it cost. */
#include "tools/bench/process.h"

#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "codec_gpu/runtime/timing.h"
#include "tools/bench/bench.h"

/* More than any command has, with the closing NULL. */
#define COMMAND_WORDS 16
/* How a script tells that it could not import its peer. */
#define NOT_FOUND 3
#define SELF_PATH "/proc/self/exe"

pid_t process_start(const char *const *command, int input, int output, int errors)
{
    posix_spawn_file_actions_t actions;
    pid_t child;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    int error = posix_spawnp(&child, command[0], &actions, NULL, (char *const *)command, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error ? 0 : child;
}

/* Returns the command's exit code, or NOT_FOUND if it cannot be started, or -1 if a signal ended it. */
static int command_run(const char *const *command, int input, int output, int errors, struct rusage *usage)
{
    pid_t child = process_start(command, input, output, errors);
    int status = 0;

    if (!child)
        return NOT_FOUND;
    return wait4(child, &status, 0, usage) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

FILE *temporary_file(void)
{
    FILE *file = tmpfile();

    if (!file)
        die("cannot make a temporary file");
    return file;
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

double process_cpu_seconds(const struct rusage *usage)
{
    return seconds_of(usage->ru_utime) + seconds_of(usage->ru_stime);
}

const char *process_sibling(const char *program)
{
    char self[PATH_MAX] = "";
    const char *slash = readlink(SELF_PATH, self, sizeof self - 1) > 0 ? strrchr(self, '/') : NULL;

    if (!slash)
        die("cannot find the folder of %s", program);
    return spelled("%.*s/%s", (int)(slash - self), self, program);
}

int process_measure_main(const char *const *command)
{
    struct rusage usage;
    double start = clock_seconds();

    if (command_run(command, STDIN_FILENO, STDERR_FILENO, STDERR_FILENO, &usage) != 0)
        return EXIT_FAILURE;
    struct process_cost cost = {clock_seconds() - start, process_cpu_seconds(&usage), (double)usage.ru_maxrss * 1024};
    return fwrite(&cost, sizeof cost, 1, stdout) == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Runs the words of `start` and then the arguments, and gives the output from its beginning. NULL if that was not
 * found. */
static FILE *output_of(const char *start[COMMAND_WORDS], const char *const *arguments, int input)
{
    FILE *output = temporary_file(), *errors = temporary_file();
    size_t count = 0;

    while (start[count])
        count++;
    while (*arguments && count < COMMAND_WORDS - 1)
        start[count++] = *arguments++;

    int code = command_run(start, input, fileno(output), fileno(errors), NULL);
    rewind(output);
    rewind(errors);
    for (int byte; code != 0 && (byte = getc(errors)) != EOF;)
        (void)putc(byte, stderr);
    (void)fclose(errors);
    if (code != 0 && code != NOT_FOUND)
        die("%s %s %s failed", start[0], start[1], count > 2 ? start[2] : "");
    if (code != 0)
        (void)fclose(output);
    return code == 0 ? output : NULL;
}

bool output_take(FILE *output, void *answer, size_t size)
{
    if (!output)
        return false;
    if (fread(answer, size, 1, output) != 1)
        die("a program gave no figures");
    (void)fclose(output);
    return true;
}

struct process_cost process_measure(const char *program, const char *const *arguments)
{
    const char *command[COMMAND_WORDS] = {SELF_PATH, PROCESS_MEASURE_ARGUMENT, process_sibling(program)};
    struct process_cost cost;

    if (!output_take(output_of(command, arguments, STDIN_FILENO), &cost, sizeof cost))
        die("cannot run %s", program);
    return cost;
}

FILE *script_run(const char *peer, const char *const *arguments, int input)
{
    const char *command[COMMAND_WORDS] = {"python3", process_sibling(spelled("tsdb-bench-%s.py", peer))};

    return access(command[1], R_OK) == 0 ? output_of(command, arguments, input) : NULL;
}
