/* Starts other programs, and measures them as whole processes. */
#ifndef TOOLS_BENCH_PROCESS_H
#define TOOLS_BENCH_PROCESS_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/types.h>

/* A child's peak memory counts from its parent's size. So a command is measured under a fresh, small copy of this
 * program, which gets this as its first argument and the command after it. */
#define PROCESS_MEASURE_ARGUMENT "--measure-process"

struct process_cost {
    double seconds, cpu_seconds, peak_bytes;
};

/* The path of a program that lies beside this one. */
const char *process_sibling(const char *program);

/* Starts a command, given as words up to a NULL, from PATH. The descriptors become its standard input, output and
 * error. Returns 0 if it cannot be started. */
pid_t process_start(const char *const *command, int input, int output, int errors);

double process_cpu_seconds(const struct rusage *usage);

/* Runs a program that lies beside this one, with arguments up to a NULL. If it fails, shows its output and dies. */
struct process_cost process_measure(const char *program, const char *const *arguments);

/* Runs the Python script tsdb-bench-PEER.py, from beside this program, and gives its output for the caller to close.
 * NULL if the script, python3 or the peer's package is missing. Dies if the script fails. */
FILE *script_run(const char *peer, const char *const *arguments, int input);

/* Reads and closes such an output. False if it is NULL. */
bool output_take(FILE *output, void *answer, size_t size);

FILE *temporary_file(void);

/* The main function of the copy that PROCESS_MEASURE_ARGUMENT starts. */
int process_measure_main(const char *const *command);

#endif
