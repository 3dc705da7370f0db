/* Tells the times in JSON from its other values, well enough to find where the records are. */
#ifndef TOOLS_IMPORT_FORMATS_JSON_TIMES_H
#define TOOLS_IMPORT_FORMATS_JSON_TIMES_H

#include "tools/import/formats/time/spelling.h"
#include "tools/import/name_words.h"
#include "tools/text/scan.h"

/* A date counts under any name, and a Unix time under a name for a time or under none. */
static inline bool json_is_time(struct slice name, struct slice value)
{
    struct slice rest = value;
    struct decimal number;

    if (!take_decimal(&rest, &number) || rest.length > 0)
        return value.length >= strlen("15.03.24") && looks_like_time(value);

    bool is_compact_date =
        count_digits(value) == strlen("20240315") && (slice_starts_with(value, "19") || slice_starts_with(value, "20"));
    if (slice_is_word(name, "year"))
        return true;
    return (time_plausible_unit(number.whole) != UNIT_NONE || is_compact_date) &&
           (name.length == 0 || word_is_in(name, "t x index") ||
            name_has_word(name, "time times timestamp timestamps date dates datetime dt ts tst epoch unix unixtime "
                                "utc clock at created zeit"));
}

#endif
