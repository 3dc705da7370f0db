/* Creates and describes the reader of a line format, and prepares it for the body of a request. */
#include "tools/import/formats/lines/dialect.h"
#include "tools/text/number.h"

#include <math.h>
#include <stdlib.h>

void lines_set_unit(struct line_reader *reader, enum time_unit unit, bool guessed)
{
    reader->unit = unit;
    reader->factor = 1;
    reader->guessed = guessed;
    reader->least = unit == UNIT_NONE ? 1 : guessed ? PLAUSIBLE_FROM_SECONDS * UNIT_S / unit : 0;
    reader->most = unit == UNIT_NONE ? 0 : (guessed ? PLAUSIBLE_TO_SECONDS * UNIT_S - 1 : INT64_MAX) / unit;
}

struct line_reader *lines_create(const struct dialect *dialect, const struct import_options *options)
{
    struct line_reader *reader = calloc(1, sizeof *reader + options->missing_count * sizeof *reader->missing_values);

    if (!reader)
        return NULL;
    reader->base.syntax = dialect->syntax;
    reader->dialect = dialect;
    reader->options = *options;
    reader->at = options->at ? *options->at : 0;
    for (size_t i = 0; i < options->missing_count; i++)
        if (number_fault(number_parse_exact(slice_of(options->missing[i]), &reader->missing_values[i])))
            reader->missing_values[i].nearest = NAN;
    lines_set_unit(reader, UNIT_NONE, false);
    return reader;
}

static void scope_add(struct buffer *scope, struct slice name)
{
    buffer_add(scope, &name.length, sizeof name.length);
    buffer_add(scope, name.bytes, name.length);
}

bool lines_begin_request(struct reader *reader, void *state, struct line_request request, struct block body)
{
    struct line_reader *lines = (struct line_reader *)reader;
    struct line_parser *parser = state;
    struct walk walk = {.rest = body};

    lines->comments = (struct file_comments){0};
    comments_read(parser, &walk, &lines->comments);
    reader->start = body.text.length - walk.rest.text.length;

    bool is_stated = lines->comments.stated != UNIT_NONE;
    lines_set_unit(lines, is_stated ? lines->comments.stated : request.unit, false);
    lines->by_magnitude = lines->unit == UNIT_NONE;
    lines->labels = request.labels;
    lines->label_count = request.label_count;
    lines->factor = is_stated ? 1 : request.factor;
    lines->most /= (uint64_t)lines->factor;
    lines->at = request.at;
    lines->origin = request.origin;
    if (request.origin.database.length == 0)
        lines->origin.database = lines->comments.origin.database;
    if (request.origin.policy.length == 0)
        lines->origin.policy = lines->comments.origin.policy;

    /* Forgetting the previous body's last series ensures that a series only predicts others of the same scope. */
    parser->latest = MEMO_NONE;
    parser->scope.length = 0;
    buffer_add_byte(&parser->scope, (char)lines->comments.whole_names);
    scope_add(&parser->scope, lines->origin.database);
    scope_add(&parser->scope, lines->origin.policy);
    scope_add(&parser->scope, lines->origin.org);
    buffer_add(&parser->scope, &request.label_count, sizeof request.label_count);
    for (size_t i = 0; i < request.label_count; i++) {
        scope_add(&parser->scope, request.labels[i].name);
        scope_add(&parser->scope, request.labels[i].value);
    }
    return !parser->scope.failed;
}

void lines_close(struct reader *reader)
{
    buffer_free(&((struct line_reader *)reader)->texts);
    free(reader);
}

void lines_describe(const struct reader *reader, struct buffer *out)
{
    const struct line_reader *lines = (const struct line_reader *)reader;
    char at[TIME_TEXT_BYTES];

    buffer_add_text(out, lines->dialect->name);
    if (lines->origin.database.length > 0)
        buffer_add_format(out, " of the database '%.*s%s'", EXCERPT(lines->origin.database));
    if (lines->unit != UNIT_NONE)
        buffer_add_format(out, ", times in %s", time_unit_name(lines->unit));
    if (lines->options.at && time_format(lines->at, UNIT_NONE, at) > 0)
        buffer_add_format(out, ", %s for lines without a time", at);
}
