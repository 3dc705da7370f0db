/* Writes to stderr, and takes the progress bar out of the way of messages. */
#include "tools/cli/report.h"

#include "tools/import/clock.h"
#include "tools/text/escape.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Quick work ends before the first bar, and redrawing costs nothing. */
#define REDRAW_SECONDS 0.2

#define BAR "##############################"
#define BAR_WIDTH ((int)sizeof BAR - 1)
#define ERASE_LINE "\r\x1b[K"

/* The library's warnings can come from any of its threads. */
static atomic_bool bar_shown;

void report(const char *format, ...)
{
    struct buffer line = {0};
    char *message = NULL;
    va_list arguments;

    va_start(arguments, format);
    bool formatted = vasprintf(&message, format, arguments) >= 0;
    va_end(arguments);
    if (formatted) {
        escape_terminal(&line, slice_of(message));
        free(message);
    }
    report_progress_end();
    (void)fprintf(stderr, "%s\n", formatted && !line.failed ? buffer_text(&line) : "tsdb-cli: out of memory");
    buffer_free(&line);
}

void report_progress(uint64_t done_bytes, uint64_t total_bytes, uint64_t points)
{
    static double next_draw;
    double now = clock_seconds();
    bool first_call = next_draw == 0;

    if (now < next_draw)
        return;
    next_draw = now + REDRAW_SECONDS;

    const char *terminal = getenv("TERM");
    if (first_call || !isatty(STDERR_FILENO) || (terminal && strcmp(terminal, "dumb") == 0))
        return;
    if (total_bytes > 0) {
        double share = done_bytes < total_bytes ? (double)done_bytes / (double)total_bytes : 1;
        (void)fprintf(stderr, ERASE_LINE "[%-*.*s] %3d%%  %" PRIu64 " points", BAR_WIDTH, (int)(share * BAR_WIDTH), BAR,
                      (int)(share * 100), points);
    } else {
        (void)fprintf(stderr, ERASE_LINE "%" PRIu64 " points", points);
    }
    atomic_store(&bar_shown, true);
}

void report_progress_end(void)
{
    if (atomic_exchange(&bar_shown, false))
        (void)fputs(ERASE_LINE, stderr);
}
