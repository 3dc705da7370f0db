/* Scans rows in a window over the source. A row that the window cuts short is scanned again after a refill. */
#include "tools/import/splitter.h"

#include "tools/text/utf8.h"

#include <inttypes.h>
#include <stdlib.h>

struct stream_splitter {
    struct source *source;
    size_t start, end; /* of the unread bytes in the window */
    uint64_t line;     /* at `start` */
    bool starved;      /* the window holds no whole row */
    bool at_end;       /* of the source */
    bool after_cr;     /* so an LF at `start` belongs to the line before */

    char window[ROW_BYTES_MAX + 1]; /* a NUL follows the unread bytes, so that scanning needs no other bound */
    char unquoted[ROW_BYTES_MAX];   /* the text of the current row's quoted fields */
};

enum scan_result { SCAN_OK, SCAN_OPEN_QUOTE, SCAN_AFTER_QUOTE, SCAN_TOO_MANY };

struct scan {
    const char *at;
    char *unquoted;
    uint64_t inner_lines; /* line endings inside quotes */
};

static bool ends_line(char byte)
{
    return byte == '\n' || byte == '\r' || byte == '\0';
}

static bool ends_field(char byte)
{
    static const bool enders[256] = {[','] = true, ['\n'] = true, ['\r'] = true, ['\0'] = true};
    return enders[(unsigned char)byte];
}

static const char *skip_blanks(const char *at)
{
    while (is_blank(*at))
        at++;
    return at;
}

struct stream_splitter *stream_splitter_create(struct source *source)
{
    struct stream_splitter *splitter = calloc(1, sizeof *splitter);

    if (splitter) {
        splitter->source = source;
        splitter->line = 1;
        splitter->starved = true;
    }
    return splitter;
}

static import_status refill(struct stream_splitter *splitter, struct problem *problem)
{
    size_t kept = splitter->end - splitter->start, added = 0;

    memmove(splitter->window, splitter->window + splitter->start, kept);
    import_status status =
        source_read(splitter->source, splitter->window + kept, ROW_BYTES_MAX - kept, &added, problem);
    splitter->start = 0;
    splitter->end = kept + added;
    splitter->window[splitter->end] = '\0';
    splitter->starved = false;
    splitter->at_end = status == IMPORT_END;
    return splitter->at_end ? IMPORT_OK : status;
}

static enum scan_result scan_quoted(struct scan *scan, struct slice *field)
{
    const char *at = scan->at + 1;

    field->bytes = scan->unquoted;
    for (; at[0] != '"' || at[1] == '"'; at++) {
        if (*at == '\0') {
            scan->at = at;
            return SCAN_OPEN_QUOTE;
        }
        scan->inner_lines += at[0] == '\n' || (at[0] == '\r' && at[1] != '\n');
        at += *at == '"';
        *scan->unquoted++ = *at;
    }
    field->length = (size_t)(scan->unquoted - field->bytes);
    scan->at = skip_blanks(at + 1);
    return ends_field(*scan->at) ? SCAN_OK : SCAN_AFTER_QUOTE;
}

/* Leaves the scan at the byte that ended the row, or at the fault. */
static enum scan_result scan_fields(struct scan *scan, struct row *row)
{
    for (row->field_count = 0; row->field_count < ROW_FIELDS_MAX; scan->at++) {
        struct slice *field = &row->fields[row->field_count++];
        const char *first = skip_blanks(scan->at), *at = first;

        if (*first == '"') {
            scan->at = first;
            enum scan_result result = scan_quoted(scan, field);
            if (result != SCAN_OK)
                return result;
        } else {
            while (!ends_field(*at))
                at++;
            *field = slice_trim((struct slice){first, (size_t)(at - first)});
            scan->at = at;
        }
        if (*scan->at != ',')
            return SCAN_OK;
    }
    return SCAN_TOO_MANY;
}

static import_status describe_fault(enum scan_result result, const struct row *row, struct problem *problem)
{
    static const char *const faults[] = {
        [SCAN_OPEN_QUOTE] = "a quote is never closed; close it, and write a quote inside quotes as \"\"",
        [SCAN_AFTER_QUOTE] =
            "text follows a closing quote; separate fields by commas, and write a quote inside quotes as \"\"",
        [SCAN_TOO_MANY] = "the row has too many fields; keep only tag, metric, time and value",
    };
    return PROBLEM(problem, IMPORT_BAD_ROW, "line %" PRIu64 ", column %zu: %s", row->line, row->field_count,
                   faults[result]);
}

static import_status split_row(struct stream_splitter *splitter, struct row *row, struct problem *problem)
{
    const char *first = splitter->window + splitter->start, *limit = splitter->window + splitter->end;
    bool full = splitter->end - splitter->start == ROW_BYTES_MAX, more_to_come = !splitter->at_end && !full;

    if (first == limit)
        return splitter->at_end ? IMPORT_END : IMPORT_AGAIN;
    if (slice_starts_with((struct slice){first, (size_t)(limit - first)}, UTF8_BYTE_ORDER_MARK))
        first += strlen(UTF8_BYTE_ORDER_MARK);

    struct scan scan = {.at = first, .unquoted = splitter->unquoted};
    enum scan_result result = scan_fields(&scan, row);
    row->line = splitter->line;

    /* A fault costs one line only, so that a stray quote cannot swallow the good rows after it. */
    if (result != SCAN_OK && !(scan.at == limit && more_to_come))
        for (scan = (struct scan){.at = first}; !ends_line(*scan.at);)
            scan.at++;

    row->raw = (struct slice){first, (size_t)(scan.at - first)};
    row->ended = scan.at != limit;
    if (!row->ended && more_to_come)
        return IMPORT_AGAIN;
    if (!row->ended && full)
        return PROBLEM(problem, IMPORT_BAD_FILE, "line %" PRIu64 " is longer than the limit of %zu bytes; is this CSV?",
                       row->line, ROW_BYTES_MAX);
    if (row->ended && *scan.at == '\0')
        return PROBLEM(problem, IMPORT_BAD_FILE,
                       "line %" PRIu64 ", column %zu: a NUL byte, so this is a binary file; give CSV in UTF-8",
                       row->line, row->field_count);

    splitter->after_cr = *scan.at == '\r';
    splitter->start = (size_t)(scan.at - splitter->window) + row->ended;
    splitter->line += 1 + scan.inner_lines;
    return result == SCAN_OK ? IMPORT_OK : describe_fault(result, row, problem);
}

static bool is_empty(const struct row *row)
{
    for (size_t i = 0; i < row->field_count; i++)
        if (row->fields[i].length > 0)
            return false;
    return true;
}

import_status stream_splitter_next(struct stream_splitter *splitter, struct row *row, struct problem *problem)
{
    import_status status = splitter->starved ? refill(splitter, problem) : IMPORT_OK;

    while (status == IMPORT_OK) {
        if (splitter->after_cr && splitter->start < splitter->end) {
            splitter->start += splitter->window[splitter->start] == '\n';
            splitter->after_cr = false;
        }
        status = split_row(splitter, row, problem);
        if (status == IMPORT_OK && !is_empty(row))
            break;
    }
    splitter->starved = status == IMPORT_AGAIN;
    return status;
}

void stream_splitter_free(struct stream_splitter *splitter)
{
    free(splitter);
}
