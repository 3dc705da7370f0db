/* The table of import's options, and the reading of their values, so that a wrong one is refused before any file. */
#include "tools/import/run/settings.h"

#include "tools/import/input/decoder.h"
#include "tools/import/record.h"
#include "tools/import/schema/spell_out.h"
#include "tools/text/clock.h"
#include "tools/text/library_zone.h"
#include "tools/text/number.h"

/* The library's limit. */
#define THREADS_MAX 64

#define REFUSE(problem, ...) PROBLEM(problem, IMPORT_BAD_OPTION, __VA_ARGS__)

struct choice {
    const char *word;
    int value;
};

/* `choices` ends with an entry that has no word. Returns 0, which stands for detection, if the text is none of them. */
static int choice_find(const struct choice *choices, const char *text)
{
    while (choices->word && strcmp(text, choices->word) != 0)
        choices++;
    return choices->value;
}

static import_status choice_check(int choice, const char *name, const char *text, const char *listing,
                                  struct problem *problem)
{
    return choice != 0 ? IMPORT_OK : REFUSE(problem, "--%s is '%s'; choose %s", name, text, listing);
}

static import_status input_read(struct import_settings *settings, const char *text, struct problem *problem)
{
    static const struct choice formats[] = {{"csv", INPUT_CSV},           {"jsonl", INPUT_JSONL},
                                            {"influx", INPUT_INFLUX},     {"prometheus", INPUT_PROMETHEUS},
                                            {"graphite", INPUT_GRAPHITE}, {0}};
    int format = choice_find(formats, text);

    settings->plan.options.input = (enum input_format)format;
    return choice_check(format, "input", text, "csv, jsonl, influx, prometheus or graphite", problem);
}

static import_status date_order_read(struct import_settings *settings, const char *text, struct problem *problem)
{
    static const struct choice orders[] = {{"dmy", ORDER_DMY}, {"mdy", ORDER_MDY}, {"ymd", ORDER_YMD}, {0}};
    int order = choice_find(orders, text);

    settings->plan.options.date_order = (enum date_order)order;
    return choice_check(order, "date-order", text, "dmy, mdy or ymd", problem);
}

static import_status decimal_read(struct import_settings *settings, const char *text, struct problem *problem)
{
    static const struct choice marks[] = {{".", '.'}, {"point", '.'}, {",", ','}, {"comma", ','}, {0}};
    int mark = choice_find(marks, text);

    settings->plan.options.decimal = (char)mark;
    return choice_check(mark, "decimal", text, "'.' or ','", problem);
}

static import_status delimiter_read(struct import_settings *settings, const char *text, struct problem *problem)
{
    static const struct choice names[] = {{"tab", '\t'}, {"\\t", '\t'}, {"space", DELIMITER_BLANKS}, {0}};
    unsigned char first = (unsigned char)text[0];
    bool is_itself = strlen(text) == 1 && first < 0x80 && !is_digit(text[0]) && !strchr("\"\r\n", first);
    int delimiter = is_itself ? first : choice_find(names, text);

    settings->plan.options.delimiter = (char)delimiter;
    return choice_check(delimiter, "delimiter", text,
                        "tab, space, or one ASCII character that is no digit, quote or line ending", problem);
}

static import_status censored_read(struct import_settings *settings, const char *text, struct problem *problem)
{
    static const struct choice ways[] = {
        {"limit", CENSORED_LIMIT}, {"half", CENSORED_HALF}, {"zero", CENSORED_ZERO}, {"skip", CENSORED_SKIP}, {0}};
    int way = choice_find(ways, text);

    settings->plan.options.censored = (enum censoring)way;
    return choice_check(way, "censored", text, "limit, half, zero or skip", problem);
}

static import_status time_unit_read(struct import_settings *settings, const char *text, struct problem *problem)
{
    settings->plan.options.time_unit = time_unit_parse(text);
    return choice_check(settings->plan.options.time_unit != UNIT_NONE, "time-unit", text, "s, ms, us or ns", problem);
}

static import_status encoding_check(struct import_settings *settings, const char *text, struct problem *problem)
{
    (void)settings;
    return choice_check(decoder_knows(text), "encoding", text, "one that iconv -l lists, such as UTF-16LE or CP850",
                        problem);
}

static import_status header_line_read(struct import_settings *settings, const char *text, struct problem *problem)
{
    uint64_t line = 0;

    if (!parse_count(slice_of(text), &line) || line == HEADER_NONE)
        return REFUSE(problem, "--header-line is '%s'; give the number of a line, or 0 for none", text);
    settings->plan.options.header_line = line == 0 ? HEADER_NONE : line;
    return IMPORT_OK;
}

static import_status threads_read(struct import_settings *settings, const char *text, struct problem *problem)
{
    uint64_t count = 0;

    if (!parse_count(slice_of(text), &count) || count < 1 || count > THREADS_MAX)
        return REFUSE(problem, "--threads is '%s'; give a number from 1 to %d", text, THREADS_MAX);
    settings->threads = (unsigned)count;
    return IMPORT_OK;
}

static import_status tag_check(struct import_settings *settings, const char *text, struct problem *problem)
{
    const char *fault = record_name_fault(slice_of(text));

    (void)settings;
    return fault ? REFUSE(problem, "--tag '%.*s%s' %s", EXCERPT(slice_of(text)), fault) : IMPORT_OK;
}

static import_status tag_pattern_read(struct import_settings *settings, const char *text, struct problem *problem)
{
    tsdb_status opened = tsdb_regex_open(text, strlen(text), &settings->tag_pattern);

    if (opened == TSDB_INVALID)
        return REFUSE(problem, "--tag-from-filename '%s': %s", text, tsdb_last_error());
    return opened == TSDB_OK ? IMPORT_OK : PROBLEM_NO_MEMORY(problem);
}

static import_status zone_read(struct import_settings *settings, const char *text, struct problem *problem)
{
    tsdb_status opened = tsdb_zone_open(text, &settings->zone);

    settings->plan.options.zone = settings->zone;
    if (opened == TSDB_OK)
        return IMPORT_OK;
    return PROBLEM(problem, opened == TSDB_INVALID ? IMPORT_BAD_OPTION : IMPORT_FAILED, "--tz: %s", tsdb_last_error());
}

static import_status missing_add(struct import_settings *settings, const char *text, struct problem *problem)
{
    buffer_add(&settings->missing, (const void *)&text, sizeof text);
    settings->plan.options.missing = (const char *const *)(const void *)settings->missing.bytes;
    settings->plan.options.missing_count = settings->missing.length / sizeof text;
    return settings->missing.failed ? PROBLEM_NO_MEMORY(problem) : IMPORT_OK;
}

#define FIELD(member) .field = offsetof(struct import_settings, member)

const struct import_option import_option_table[] = {
    {"profile", "FILE", "read the files by the options in FILE", FIELD(profile_path), .is_of_run = true},
    {"save-profile", "FILE", "write how the first file is read to FILE", FIELD(saved_profile_path), .is_of_run = true},
    {"input", "FORMAT", "csv, jsonl, influx, prometheus or graphite", .read = input_read},
    {"tag", "NAME", "default: identifying columns, else the file's stem", tag_check, FIELD(plan.options.tag)},
    {"tag-column", "COL[,COL...]", "the columns that tell sensors apart", FIELD(plan.options.tag_columns),
     .may_be_empty = true},
    {"tag-numbers", NULL, "in those, write 7.0 as 7 and a latitude of 51,50 as 51.5", FIELD(plan.options.tag_numbers)},
    {"tag-from-filename", "REGEX", "the tag is its first group, or match, in the path", .read = tag_pattern_read},
    {"metric-column", "COL[,COL]", "the column that names each row's metric", FIELD(plan.options.metric_columns),
     .may_be_empty = true},
    {"tz", "ZONE", "of times that state none (default UTC)", zone_read, FIELD(zone_name)},
    {"time", "COL[,COL...]", "the columns that hold the time, by name or number", FIELD(plan.options.time_columns)},
    {"time-parts", "PART[,PART...]", "what each holds, such as year,day-of-year,hhmm", FIELD(plan.options.time_parts)},
    {"time-format", "FMT", "how it is spelled, such as '%d.%m.%Y %H:%M'", FIELD(plan.options.time_format)},
    {"date-order", "dmy|mdy|ymd", "of dates such as 05/06/07", .read = date_order_read},
    {"time-unit", "s|ms|us|ns", "of epoch numbers (default: the one for 1980-2100)", .read = time_unit_read},
    {"time-origin", "TIME", "what such numbers count from (default 1970-01-01)", FIELD(origin_text)},
    {"unordered", NULL, "store times that leap or run backwards as they are", FIELD(plan.options.unordered)},
    {"at", "TIME", "the time of lines that have none", FIELD(at_text), .is_of_run = true},
    {"delimiter", "CHAR", "between fields: a character, tab, or space for runs", .read = delimiter_read},
    {"decimal", "MARK", "of numbers: a point or a comma", .read = decimal_read},
    {"encoding", "NAME", "any that iconv -l lists", encoding_check, FIELD(plan.encoding)},
    {"header-line", "N", "the line that names the columns, or 0 for none", .read = header_line_read},
    {"columns", "COL[,COL...]", "only these columns, or a new name for each", FIELD(plan.options.columns)},
    {"na", "TEXT|COL=TEXT", "a further mark of a missing value; repeat it for more", missing_add, .is_repeatable = true,
     .may_be_empty = true},
    {"censored", "limit|half|zero|skip", "what to store for values such as <0.2", .read = censored_read},
    {"keep-sentinels", NULL, "store numbers such as -9999, even far from the others",
     FIELD(plan.options.keep_sentinels)},
    {"keep-nan", NULL, "store NaN cells, which are otherwise missing values", FIELD(plan.options.keep_nan)},
    {"overwrite", NULL, "let rows replace different values; the later wins", FIELD(plan.options.overwrite),
     .is_of_run = true},
    {"skip-bad", NULL, "go on past bad rows, which otherwise fail their file", FIELD(plan.skip_bad)},
    {"rejects", "FILE", "go on past bad rows, and write them to FILE", FIELD(rejects_path), .is_of_run = true},
    {"dry-run", NULL, "list the series that were read, and store nothing", FIELD(is_dry_run), .is_of_run = true},
    {"threads", "N", "the processors to keep busy (default: all)", .read = threads_read, .is_of_run = true},
    {0}};

const struct import_option *import_option_named(struct slice name)
{
    for (const struct import_option *option = import_option_table; option->name; option++)
        if (slices_are_equal(name, slice_of(option->name)))
            return option;
    return NULL;
}

bool import_settings_have(const struct import_settings *settings, const char *name)
{
    uint32_t number = 0;

    return name_index_find(&settings->given, slice_of(name), &number);
}

import_status import_settings_apply(struct import_settings *settings, const char *name, const char *value,
                                    struct problem *problem)
{
    const struct import_option *option = import_option_named(slice_of(name));
    uint32_t number = 0;

    if (!option)
        return REFUSE(problem, "unknown option '--%s'", name);
    if (!option->value != !value)
        return REFUSE(problem, value ? "--%s takes no value" : "--%s needs a value", name);
    if (value && !option->is_repeatable && import_settings_have(settings, name))
        return REFUSE(problem, "--%s is given more than once; keep one", name);
    if (value && !*value && !option->may_be_empty)
        return REFUSE(problem, "--%s is empty; give it a value, or leave it out", name);
    if (!name_index_add(&settings->given, slice_of(name), &number) ||
        (value && !name_index_add(&settings->texts, slice_of(value), &number)))
        return PROBLEM_NO_MEMORY(problem);

    if (!option->is_of_run)
        spell_option(&settings->spelled, name, value);

    const char *kept = value ? name_index_at(&settings->texts, number).bytes : NULL;
    void *field = (char *)settings + option->field;
    if (option->field && value)
        *(const char **)field = kept;
    else if (option->field)
        *(bool *)field = true;
    return option->read ? option->read(settings, kept, problem) : IMPORT_OK;
}

/* Reads the value of an option that is a time. This waits for the other options, since it takes their zone and unit. */
static import_status time_option_read(const struct import_settings *settings, const char *name, const char *text,
                                      int64_t *time, struct problem *problem)
{
    struct zone zone = library_zone(settings->zone_name, settings->zone);
    enum time_reading reading = time_parse_in_zone(slice_of(text), settings->plan.options.time_unit, clock_now(),
                                                   settings->zone ? &zone : NULL, time);

    return reading == TIME_OK
               ? IMPORT_OK
               : REFUSE(problem, "--%s '%s' %s%s", name, text, time_fault(reading), time_option_remedy(reading));
}

import_status import_settings_finish(struct import_settings *settings, struct problem *problem)
{
    struct import_plan *plan = &settings->plan;

    if (plan->options.tag && settings->tag_pattern)
        return REFUSE(problem, "--tag and --tag-from-filename both give the tag; keep one of them");
    plan->skip_bad |= settings->rejects_path != NULL;
    plan->wants_columns = settings->is_dry_run;
    plan->wants_profile = settings->saved_profile_path != NULL;
    plan->tuning = tuning_for(settings->threads);
    plan->options.at = settings->at_text ? &settings->at : NULL;
    plan->options.origin = settings->origin_text ? &settings->origin : NULL;
    if (plan->options.time_parts && !plan->options.time_columns)
        return REFUSE(problem, "--time-parts needs --time, to name the columns");
    if (settings->origin_text &&
        time_option_read(settings, "time-origin", settings->origin_text, &settings->origin, problem) != IMPORT_OK)
        return IMPORT_BAD_OPTION;
    return settings->at_text ? time_option_read(settings, "at", settings->at_text, &settings->at, problem) : IMPORT_OK;
}

static bool tag_match(const tsdb_regex *pattern, struct input *input)
{
    const char *path = input_name(input);
    size_t span[2] = {0, 0};
    tsdb_status found = tsdb_regex_search(pattern, path, strlen(path), span);

    if (found == TSDB_NOT_FOUND)
        input->refusal = "--tag-from-filename does not match this path; mend the pattern";
    else if (found == TSDB_OK && (span[1] == 0 || record_name_fault((struct slice){path + span[0], span[1]})))
        input->refusal = "--tag-from-filename gives a tag that is empty or not UTF-8; mend the pattern";
    else if (found == TSDB_OK)
        input->tag = strndup(path + span[0], span[1]);
    return input->refusal || input->tag;
}

import_status import_settings_tag(const struct import_settings *settings, struct inputs *inputs,
                                  struct problem *problem)
{
    for (size_t i = 0; settings->tag_pattern && i < inputs->count; i++)
        if (!tag_match(settings->tag_pattern, &inputs->items[i]))
            return PROBLEM_NO_MEMORY(problem);
    return IMPORT_OK;
}

void import_settings_free(struct import_settings *settings)
{
    tsdb_zone_close(settings->zone);
    tsdb_regex_close(settings->tag_pattern);
    buffer_free(&settings->missing);
    buffer_free(&settings->spelled);
    name_index_free(&settings->given);
    name_index_free(&settings->texts);
}
