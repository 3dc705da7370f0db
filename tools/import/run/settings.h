/* The options of an import by name, as a command line, Python's keywords and a file of settings all give them. */
#ifndef TOOLS_IMPORT_RUN_SETTINGS_H
#define TOOLS_IMPORT_RUN_SETTINGS_H

#include "tools/import/listing/inputs.h"
#include "tools/import/pipeline/plan.h"

/* Zero it, apply each option, and finish it. The plan then points into the struct, so that cannot be copied. */
struct import_settings {
    struct import_plan plan;
    const char *rejects_path;                      /* or NULL */
    const char *profile_path, *saved_profile_path; /* or NULL */
    bool is_dry_run;
    unsigned threads; /* 0 for all processors */

    /* What the plan and the inputs' tags are made from. */
    const char *zone_name, *at_text, *origin_text;
    tsdb_zone *zone;
    int64_t at, origin;
    tsdb_regex *tag_pattern;
    struct buffer missing; /* a pointer to each text of --na */

    struct name_index given; /* the names of the options that were applied */
    struct name_index texts; /* copies of their values */
    struct buffer spelled;   /* those that a profile can have, as its lines */
};

struct import_option {
    const char *name;  /* without dashes in front */
    const char *value; /* what help calls the value; NULL for a flag */
    const char *help;

    /* Reads a value, which lives as long as the settings. It is NULL for an option that only fills `field`. */
    import_status (*read)(struct import_settings *settings, const char *value, struct problem *problem);
    size_t field; /* the offset in the settings of a flag's bool, or of a pointer to the value; or 0 */
    bool is_repeatable, may_be_empty;
    bool is_of_run; /* it is about one run and not about a logger's files, so no profile has it */
};

/* In the order that help lists them. The last entry has no name. */
extern const struct import_option import_option_table[];

/* Returns NULL if no option has this name. */
const struct import_option *import_option_named(struct slice name);

/* Applies one option, and copies its value, which is NULL for a flag. A wrong name or value, or a second value where
 * there can be only one, is IMPORT_BAD_OPTION. */
import_status import_settings_apply(struct import_settings *settings, const char *name, const char *value,
                                    struct problem *problem);

bool import_settings_have(const struct import_settings *settings, const char *name);

/* Checks the options against each other, and completes the plan but for its `snappy` and `rejects`. */
import_status import_settings_finish(struct import_settings *settings, struct problem *problem);

/* Gives each input its tag by --tag-from-filename, or a refusal. */
import_status import_settings_tag(const struct import_settings *settings, struct inputs *inputs,
                                  struct problem *problem);

void import_settings_free(struct import_settings *settings);

#endif
