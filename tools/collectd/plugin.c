/* A write plugin for collectd 5: stores each value that the daemon collects in one database. */
#include "tools/collectd/names.h"
#include "tools/collectd/settings.h"

#include <collectd/core/daemon/utils_cache.h>
#include <math.h>
#include <stdatomic.h>

/* A full disk fails every write, and a line for each would bury the log. */
#define COMPLAINT_SECONDS 60
#define NANOSECONDS_PER_MILLISECOND 1000000

static struct settings settings;
static bool misconfigured;

/* The library locks for itself. This only keeps the handle open under a flush, whose thread can outlast shutdown. */
static pthread_rwlock_t handle_lock = PTHREAD_RWLOCK_INITIALIZER;
static tsdb_db *db;

static atomic_uint_fast64_t lost_values;
static _Atomic cdtime_t next_complaint;

static void on_warning(void *context, const char *message)
{
    (void)context;
    WARNING(PLUGIN_NAME " plugin: %s", message);
}

static int report(tsdb_status status, const char *action)
{
    if (status == TSDB_OK)
        return 0;
    ERROR(PLUGIN_NAME " plugin: cannot %s %s: %s", action, settings.path, tsdb_last_error());
    return -1;
}

/* collectd never offers a value twice, so one that cannot be appended is lost. */
static int lose(const char *cause)
{
    uint64_t lost = ++lost_values;
    cdtime_t now = cdtime(), due = next_complaint;

    if (now >= due &&
        atomic_compare_exchange_strong(&next_complaint, &due, now + TIME_T_TO_CDTIME_T(COMPLAINT_SECONDS)))
        ERROR(PLUGIN_NAME " plugin: dropping values, %" PRIu64 " so far: %s", lost, cause);
    return -1;
}

static double number_of(value_t value, int type)
{
    switch (type) {
    case DS_TYPE_GAUGE:
        return value.gauge;
    case DS_TYPE_DERIVE:
        return (double)value.derive;
    case DS_TYPE_COUNTER:
        return (double)value.counter;
    default:
        return (double)value.absolute;
    }
}

/* Below a millisecond a reading's time is the scheduler's noise, which would take more bits than most values do. */
static bool time_of(const value_list_t *list, int64_t *time)
{
    return !__builtin_mul_overflow(CDTIME_T_TO_MS(list->time), NANOSECONDS_PER_MILLISECOND, time);
}

static int append_list(const data_set_t *set, const value_list_t *list)
{
    struct name tag, metric;
    gauge_t *rates = NULL;
    int64_t time = 0;
    int result = 0;

    if (set->ds_num != list->values_len)
        return lose("a list of values does not match its type");
    if (!time_of(list, &time))
        return lose("a time is past the year 2262");
    name_tag(list, &tag);
    for (size_t i = 0; i < set->ds_num; i++) {
        double value = number_of(list->values[i], set->ds[i].type);

        if (settings.store_rates && set->ds[i].type != DS_TYPE_GAUGE) {
            if (rates == NULL && (rates = uc_get_rate(set, list)) == NULL) {
                result = lose("collectd has no rate for a counter");
                continue;
            }
            value = rates[i];
            /* A counter's first reading has no rate. */
            if (isnan(value))
                continue;
        }
        name_metric(list, &set->ds[i], &metric);
        if (tsdb_append(db, tag.text, metric.text, time, value) != TSDB_OK)
            result = lose(tsdb_last_error());
    }
    free(rates);
    return result;
}

static int on_write(const data_set_t *set, const value_list_t *list, user_data_t *unused)
{
    (void)unused;
    pthread_rwlock_rdlock(&handle_lock);
    int result = db != NULL ? append_list(set, list) : lose("the database is not open");
    pthread_rwlock_unlock(&handle_lock);
    return result;
}

/* A commit stores all that waits, which covers whatever age or identifier was asked for. */
static int on_flush(cdtime_t age, const char *identifier, user_data_t *unused)
{
    (void)age, (void)identifier, (void)unused;
    pthread_rwlock_rdlock(&handle_lock);
    int result = db != NULL ? report(tsdb_commit(db), "commit to") : 0;
    pthread_rwlock_unlock(&handle_lock);
    return result;
}

static int on_config(oconfig_item_t *block)
{
    misconfigured |= !settings_read(&settings, block);
    return misconfigured ? -1 : 0;
}

/* The daemon forks between reading its configuration and this, and a handle does not survive a fork. */
static int on_init(void)
{
    int result = misconfigured ? -1 : 0;

    settings.options.flags = TSDB_OPEN_BACKGROUND;
    settings.options.log = on_warning;
    pthread_rwlock_wrlock(&handle_lock);
    if (result == 0 && db == NULL)
        result = report(tsdb_open(settings.path, &settings.options, &db), "open");
    /* Keeping too much is better than storing nothing. */
    if (result == 0 && settings.has_retention)
        (void)report(tsdb_retain(db, NULL, settings.retention), "set the retention of");
    pthread_rwlock_unlock(&handle_lock);
    return result;
}

static int on_shutdown(void)
{
    pthread_rwlock_wrlock(&handle_lock);
    int result = report(tsdb_close(db), "store the last values in");
    db = NULL;
    pthread_rwlock_unlock(&handle_lock);
    if (lost_values > 0)
        WARNING(PLUGIN_NAME " plugin: dropped %" PRIu64 " values in all", (uint64_t)lost_values);
    return result;
}

__attribute__((visibility("default"))) void module_register(void)
{
    settings_default(&settings);
    plugin_register_complex_config(PLUGIN_NAME, on_config);
    plugin_register_init(PLUGIN_NAME, on_init);
    plugin_register_write(PLUGIN_NAME, on_write, NULL);
    plugin_register_flush(PLUGIN_NAME, on_flush, NULL);
    plugin_register_shutdown(PLUGIN_NAME, on_shutdown);
}
