/* Starts, watches and stops the child, whose output goes to a temporary file. */
#include "tools/bench/daemon.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "codec_gpu/runtime/timing.h"
#include "tools/bench/bench.h"
#include "tools/bench/process.h"

#define START_SECONDS 60
#define PAUSE_MICROSECONDS 5000
/* Only this much of the child's output is read or shown. */
#define OUTPUT_BYTES 4096

static pid_t child;
static FILE *output;
static double start_deadline;

static const char *output_text(void)
{
    static char text[OUTPUT_BYTES];
    ssize_t length = pread(fileno(output), text, sizeof text - 1, 0);

    text[length > 0 ? length : 0] = '\0';
    return text;
}

static void daemon_kill(void)
{
    if (child > 0 && kill(child, SIGKILL) == 0)
        (void)waitpid(child, NULL, 0);
    if (output)
        progress("the server wrote: %s", output_text());
}

bool daemon_start(const char *const *command)
{
    static bool registered;

    output = temporary_file();
    registered = registered || atexit(daemon_kill) == 0;
    child = process_start(command, STDIN_FILENO, fileno(output), fileno(output));
    if (!child) {
        (void)fclose(output);
        output = NULL;
    }
    start_deadline = clock_seconds() + START_SECONDS;
    return child != 0;
}

void daemon_await(void)
{
    (void)usleep(PAUSE_MICROSECONDS);
    if (waitpid(child, NULL, WNOHANG) != 0)
        child = 0;
    if (child == 0 || clock_seconds() > start_deadline)
        die("the server did not start");
}

unsigned daemon_start_tsdb(const char *database, const char *device)
{
    static const char announcement[] = "listening on http://127.0.0.1:";
    const char *program = process_sibling("tsdb-cli"), *found;

    if (!daemon_start(
            (const char *[]){program, "serve", database, "--listen", "127.0.0.1:0", "--device", device, NULL}))
        die("cannot run %s", program);
    while (!(found = strstr(output_text(), announcement)) || !strchr(found, '\n'))
        daemon_await();
    return (unsigned)strtoul(found + sizeof announcement - 1, NULL, 10);
}

double daemon_cpu_seconds(void)
{
    clockid_t clock;
    struct timespec used;

    if (clock_getcpuclockid(child, &clock) != 0 || clock_gettime(clock, &used) != 0)
        die("cannot read the server's processor time");
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

double daemon_stop(void)
{
    struct rusage usage;
    int status = 0;
    bool ended = kill(child, SIGTERM) == 0 && wait4(child, &status, 0, &usage) == child;

    child = 0;
    if (!ended || !WIFEXITED(status) || WEXITSTATUS(status) != 0)
        die("the server did not end cleanly");
    (void)fclose(output);
    output = NULL;
    return process_cpu_seconds(&usage);
}
