/* Writes to stdout and stderr, and erases the progress bar before anything else is printed. */
#include "tools/cli/invocation/report.h"

#include "tools/cli/invocation/caret.h"
#include "tools/text/buffer.h"
#include "tools/text/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Quick work ends before the first bar, and redrawing costs nothing. */
#define REDRAW_SECONDS 0.2

/* With the longest words, the line fits 60 columns. */
#define BAR "####################"
#define BAR_WIDTH ((int)sizeof BAR - 1)
#define ERASE_LINE "\r\x1b[K"

/* The library's warnings can come from any of its threads. */
static atomic_bool bar_shown;

static struct buffer closing_hints;
static const char *source_text; /* that errors may point into */

tool_status stdout_check(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return TOOL_OK;

    /* A reader that has had enough, as head does, needs no message. */
    return errno == EPIPE ? TOOL_FAILED : FAIL(TOOL_FAILED, "cannot write to stdout: %s", strerror(errno));
}

static tool_status write_stdout(void *context, struct slice text)
{
    (void)context;
    report_progress_end();
    (void)fwrite(text.bytes, 1, text.length, stdout);
    return stdout_check();
}

static bool show_progress(void *context, double done)
{
    (void)context;
    if (done != PROGRESS_UNKNOWN)
        report_share(done);
    return true;
}

/* A write would find that the reader has gone only when there is something to write. */
static bool show_progress_while_read(void *context, double done)
{
    struct pollfd output = {.fd = STDOUT_FILENO};

    return show_progress(context, done) && !(poll(&output, 1, 0) > 0 && output.revents & (POLLERR | POLLHUP));
}

static void print_message(void *context, enum message_kind kind, const char *line)
{
    (void)context;
    if (kind == MESSAGE_CLOSING_HINT) {
        buffer_add_format(&closing_hints, "%s\n", line);
    } else {
        report_progress_end();
        (void)fprintf(stderr, "%s%s\n", kind == MESSAGE_ERROR ? "tsdb-cli: " : "", line);
    }
    if (kind == MESSAGE_ERROR && source_text)
        caret_print(source_text, line);
}

void report_errors_within(const char *text)
{
    source_text = text;
}

const struct channel channel_stdout = {write_stdout, show_progress_while_read, print_message, NULL},
                     channel_unwatched = {write_stdout, show_progress, print_message, NULL};

void report_closing_hints(tool_status status)
{
    report_progress_end();
    if (status == TOOL_OK)
        (void)fputs(closing_hints.failed ? "tsdb-cli: out of memory\n" : buffer_text(&closing_hints), stderr);
    buffer_free(&closing_hints);
}

static bool bar_is_due(void)
{
    static double next_draw;
    double now = clock_seconds();
    bool first_call = next_draw == 0;

    if (now < next_draw)
        return false;
    next_draw = now + REDRAW_SECONDS;
    return !first_call && takes_escapes(STDERR_FILENO);
}

/* A negative share has no bar. */
static void draw_progress(double share, const char *words)
{
    atomic_store(&bar_shown, true);
    if (share < 0)
        (void)fprintf(stderr, ERASE_LINE "%s", words);
    else
        (void)fprintf(stderr, ERASE_LINE "[%-*.*s] %3d%%  %s", BAR_WIDTH, (int)(share * BAR_WIDTH), BAR,
                      (int)(share * 100), words);
}

static void size_add(struct buffer *out, double bytes)
{
    const char *prefix = "kMGT";
    double scaled = bytes / 1000;

    for (; scaled >= 999.5 && prefix[1]; prefix++)
        scaled /= 1000;
    buffer_add_format(out, "%.*f %cB", scaled < 9.95, scaled, *prefix);
}

void report_progress(uint64_t done_bytes, uint64_t total_bytes, double seconds)
{
    struct buffer words = {0};
    double done = (double)done_bytes, total = (double)total_bytes;

    if (!bar_is_due())
        return;
    size_add(&words, done);
    buffer_add_text(&words, ", ");
    size_add(&words, done / seconds);
    buffer_add_text(&words, "/s");
    if (done > 0 && done < total) {
        uint64_t left = (uint64_t)(seconds * (total - done) / done) + 1;
        buffer_add_format(&words, ", %" PRIu64 ":%02" PRIu64 " left", left / 60, left % 60);
    }
    draw_progress(total_bytes == 0 ? -1 : done < total ? done / total : 1, buffer_text(&words));
    buffer_free(&words);
}

void report_count(uint64_t points)
{
    char words[sizeof "18446744073709551615 points"];

    if (!bar_is_due())
        return;
    (void)snprintf(words, sizeof words, "%" PRIu64 " points", points);
    draw_progress(-1, words);
}

void report_share(double done)
{
    if (bar_is_due())
        draw_progress(done, "");
}

void report_progress_end(void)
{
    if (atomic_exchange(&bar_shown, false))
        (void)!write(STDERR_FILENO, ERASE_LINE, sizeof ERASE_LINE - 1);
}

bool takes_escapes(int stream)
{
    const char *terminal = getenv("TERM");

    return isatty(stream) && !(terminal && strcmp(terminal, "dumb") == 0);
}
