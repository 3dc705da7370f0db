/* A list of records, each with its names. */
#include "tools/collectd/backlog.h"

#include <stdlib.h>
#include <string.h>

struct waiting_value {
    struct waiting_value *next;
    int64_t time;
    struct reading value;
    char names[]; /* the tag and the metric, each terminated */
};

tsdb_status reading_append(tsdb_db *db, const char *tag, const char *metric, int64_t time, struct reading value)
{
    if (value.type == READING_DOUBLE)
        return tsdb_append(db, tag, metric, time, value.as_double);
    return value.type == READING_SIGNED ? tsdb_append_int64(db, tag, metric, time, value.as_signed)
                                        : tsdb_append_uint64(db, tag, metric, time, value.as_unsigned);
}

bool backlog_add(struct backlog *backlog, const char *tag, const char *metric, int64_t time, struct reading value)
{
    size_t tag_bytes = strlen(tag) + 1, metric_bytes = strlen(metric) + 1;
    size_t bytes = sizeof(struct waiting_value) + tag_bytes + metric_bytes;
    struct waiting_value *waiting = malloc(bytes);

    if (waiting == NULL)
        return false;
    *waiting = (struct waiting_value){.time = time, .value = value};
    memcpy(mempcpy(waiting->names, tag, tag_bytes), metric, metric_bytes);
    *(backlog->last != NULL ? &backlog->last->next : &backlog->first) = waiting;
    backlog->last = waiting;
    backlog->bytes += bytes;
    return true;
}

uint64_t backlog_drain(struct backlog *backlog, tsdb_db *db)
{
    uint64_t lost = 0;

    for (struct waiting_value *waiting = backlog->first, *next; waiting != NULL; waiting = next) {
        const char *tag = waiting->names, *metric = tag + strlen(tag) + 1;
        lost += db == NULL || reading_append(db, tag, metric, waiting->time, waiting->value) != TSDB_OK;
        next = waiting->next;
        free(waiting);
    }
    *backlog = (struct backlog){0};
    return lost;
}
