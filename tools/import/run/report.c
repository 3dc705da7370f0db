/* Shows the first files of each kind and counts the rest, so that a large folder makes a short report. */
#include "tools/import/run/report.h"

#include "tools/import/input/file_name.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Files with the same description that are shown; a few are enough to see what they have in common. */
#define ALIKE_SHOWN 3

/* The most distinct descriptions, files with warnings, and failures that are shown. Each limit fills a few screens. */
#define KIND_SHOWN 50

__attribute__((format(printf, 3, 4))) static void line_print(const struct import_report *report, bool is_complaint,
                                                             const char *format, ...)
{
    char *line = NULL;
    va_list arguments;

    va_start(arguments, format);
    bool formatted = vasprintf(&line, format, arguments) >= 0;
    va_end(arguments);
    report->print(report->context, is_complaint, formatted ? line : "out of memory");
    if (formatted)
        free(line);
}

/* Returns how many earlier files had this description. */
static size_t likeness_count(struct import_report *report, const struct buffer *description)
{
    struct slice text = {description->bytes, description->length};
    uint32_t number = 0;
    size_t none = 0;

    if (!name_index_find(&report->descriptions, text, &number)) {
        if (report->descriptions.count == KIND_SHOWN)
            return SIZE_MAX;
        buffer_add(&report->likenesses, &none, sizeof none);
        if (report->likenesses.failed || !name_index_add(&report->descriptions, text, &number))
            return 0;
    }
    return ((size_t *)(void *)report->likenesses.bytes)[number]++;
}

static void lines_print(const struct import_report *report, const char *name, const char *separator,
                        const struct buffer *lines, size_t from)
{
    for (size_t at = from; at < lines->length; at += strlen(lines->bytes + at) + 1)
        line_print(report, false, "%s%s%s", name, separator, lines->bytes + at);
}

static void success_print(struct import_report *report, const char *name, struct outcome *outcome)
{
    size_t alike = likeness_count(report, &outcome->description);
    bool troubled = outcome->rejected + outcome->replaced + outcome->expired > 0;
    const char *description = buffer_text(&outcome->description);

    report->troubled += troubled;
    if (alike >= ALIKE_SHOWN && (!troubled || report->troubled > KIND_SHOWN)) {
        report->folded++;
        report->folded_points += outcome->points;
        return;
    }
    line_print(report, false, "%s: %" PRIu64 " point%s; %s", name, outcome->points, plural(outcome->points),
               description);
    lines_print(report, name, ": ", &outcome->description, strlen(description) + 1);
    if (alike == 0)
        lines_print(report, "", "", &outcome->columns, 0);
    lines_print(report, name, ": ", &outcome->warnings, 0);
    if (outcome->replaced > 0)
        line_print(report, false, "%s: %" PRIu64 " of them replaced a different value", name, outcome->replaced);
    if (outcome->expired > 0)
        line_print(report, false, "%s: %" PRIu64 " of them too old for the retention", name, outcome->expired);
}

static void failure_print(struct import_report *report, const char *name, struct outcome *outcome)
{
    if (report->failed++ < KIND_SHOWN || (outcome->status == IMPORT_FAILED && report->failed <= 2 * (size_t)KIND_SHOWN))
        line_print(report, true, "%s: %s. The file is not stored%s", name,
                   outcome->failure.failed ? "out of memory" : buffer_text(&outcome->failure),
                   outcome->status == IMPORT_BAD_ROW ? "; --skip-bad goes on past bad rows." : ".");
}

/* Whether a run of digits in a name is a year, alone or at the start of a date such as 202404 or 20240415. */
static bool has_year(const char *name)
{
    static const char digits[] = "0123456789";

    for (size_t length = 0; *(name += strcspn(name, digits)); name += length) {
        length = strspn(name, digits);
        if (length >= 4 && length % 2 == 0 && (strncmp(name, "19", 2) == 0 || strncmp(name, "20", 2) == 0))
            return true;
    }
    return false;
}

/* A tag that is a file's name may split one logger's series, or join those of two. */
static void stem_note(struct import_report *report, const struct input *input)
{
    struct slice folder = file_name_folder(input->path);
    uint32_t known = report->stems.count, number = 0;

    if (!report->dated_stem && has_year(input->stem))
        report->dated_stem = input->stem;
    if (report->shared_stem || !name_index_add(&report->stems, slice_of(input->stem), &number))
        return;
    if (number == known)
        buffer_add(&report->folders, &folder, sizeof folder);
    else if (!report->folders.failed &&
             !slices_are_equal(folder, ((struct slice *)(void *)report->folders.bytes)[number]))
        report->shared_stem = input->stem;
}

void import_report_file(struct import_report *report, const struct input *input, struct outcome *outcome)
{
    const char *name = input_name(input);

    if (outcome->is_prose) {
        if (report->passed_over++ < KIND_SHOWN)
            line_print(report, false, "%s: passing over a document with no data", name);
        return;
    }
    if (outcome->status != IMPORT_OK) {
        failure_print(report, name, outcome);
        return;
    }
    success_print(report, name, outcome);
    if (outcome->clues.tagged_by_stem && input->path)
        stem_note(report, input);
    report->stored++;
    report->points += outcome->points;
    report->rejected += outcome->rejected;
    report->replaced += outcome->replaced;
    report->cells.missing += outcome->cells.missing;
    report->cells.ignored += outcome->cells.ignored;
}

static void totals_print(const struct import_report *report)
{
    uint64_t stored = import_report_stored(report);
    struct buffer line = {0};

    buffer_add_format(&line, "%" PRIu64 " point%s %s, ", stored, plural(stored),
                      report->is_dry_run ? "would be stored" : "stored");
    buffer_add_format(&line, "%" PRIu64 " cell%s missing, %" PRIu64 " text cell%s ignored, %" PRIu64 " row%s rejected",
                      report->cells.missing, plural(report->cells.missing), report->cells.ignored,
                      plural(report->cells.ignored), report->rejected, plural(report->rejected));
    if (report->repeated > 0)
        buffer_add_format(&line, ", %" PRIu64 " point%s repeated", report->repeated, plural(report->repeated));
    if (report->replaced > 0)
        buffer_add_format(&line, ", %" PRIu64 " point%s replaced", report->replaced, plural(report->replaced));
    line_print(report, false, "%s", buffer_text(&line));
    buffer_free(&line);
}

bool import_report_end(struct import_report *report, size_t input_count)
{
    size_t wanted = input_count - report->passed_over;

    if (report->folded > 0)
        line_print(report, false, "and %zu more file%s%s: %" PRIu64 " point%s", report->folded, plural(report->folded),
                   report->descriptions.count < KIND_SHOWN ? " like these" : "", report->folded_points,
                   plural(report->folded_points));
    if (report->dated_stem)
        line_print(
            report, false,
            "the tag '%s' is a file's name with a date in it; to keep one logger's downloads in one series, give "
            "them the same --tag",
            report->dated_stem);
    if (report->shared_stem)
        line_print(report, false,
                   "files in different folders have the tag '%s', which is their name; if they are from "
                   "different sensors, use --tag-from-filename",
                   report->shared_stem);
    if (report->expired > 0)
        line_print(report, true, EXPIRY_WARNING, report->expired, plural(report->expired));
    if (report->stored < wanted && wanted > 1)
        line_print(report, true, "%zu of %zu files not stored%s", wanted - report->stored, wanted,
                   report->failed > KIND_SHOWN ? "; only the first are named" : "");
    if (report->stored > 0 || wanted == 0)
        totals_print(report);

    name_index_free(&report->descriptions);
    buffer_free(&report->likenesses);
    name_index_free(&report->stems);
    buffer_free(&report->folders);
    return report->stored == wanted;
}
