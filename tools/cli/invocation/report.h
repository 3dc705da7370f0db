/* The CLI's channel: results go to stdout, and errors, hints and the progress bar go to stderr. */
#ifndef TOOLS_CLI_INVOCATION_REPORT_H
#define TOOLS_CLI_INVOCATION_REPORT_H

#include "tools/output/channel.h"

/* Both draw the progress bar. The first cancels a query once nobody reads stdout any more. The second never does, and
 * is for a command whose result goes to a file. */
extern const struct channel channel_stdout, channel_unwatched;

/* Prints a line on stderr. */
#define report(...) channel_message(&channel_stdout, MESSAGE_HINT, __VA_ARGS__)

/* Prints an error and yields the status. */
#define FAIL(status, ...) CHANNEL_FAIL(&channel_stdout, status, __VA_ARGS__)
#define FAIL_NO_MEMORY() CHANNEL_NO_MEMORY(&channel_stdout)

/* From now on, an error that starts with a line and a column, as in "1:15: ", shows that place in the text. */
void report_errors_within(const char *text);

/* Prints the closing hints that have been held back, unless the command has failed. */
void report_closing_hints(tool_status status);

/* Flushes stdout, and reports a failure of any write to it. */
tool_status stdout_check(void);

/* Shows how far long work has come, if stderr is a terminal. With a total of 0 there is no bar and no time left. */
void report_progress(uint64_t done_bytes, uint64_t total_bytes, double seconds);
void report_count(uint64_t points);
void report_share(double done);

/* Safe in a signal handler. */
void report_progress_end(void);

/* Whether a descriptor is a terminal that can erase and colour. */
bool takes_escapes(int stream);

#endif
