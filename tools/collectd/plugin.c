/* A write plugin for collectd 5: stores each value that the daemon collects in one database. */
#include "tools/collectd/backlog.h"
#include "tools/collectd/names.h"
#include "tools/collectd/settings.h"

#include <collectd/core/daemon/utils_cache.h>
#include <math.h>
#include <stdatomic.h>

/* A full disk fails every write, and a line for each would bury the log. */
#define COMPLAINT_SECONDS 60
/* Between attempts to open the database, and to set its retention. */
#define RETRY_SECONDS 1

static struct settings settings;
static bool misconfigured;

/* The library does its own locking, so writers share this lock while the database is ready. It is held exclusively to
 * change the next four variables. It also keeps the handle open during a flush, whose thread can outlast shutdown. */
static pthread_rwlock_t handle_lock = PTHREAD_RWLOCK_INITIALIZER;
static tsdb_db *db;
static struct backlog backlog;
static cdtime_t next_attempt;
static bool has_logged_failure;

/* True from the start until the database is open and its retention is set. */
static atomic_bool is_preparing;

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

static struct reading reading_of(value_t value, int type)
{
    switch (type) {
    case DS_TYPE_GAUGE:
        return (struct reading){READING_DOUBLE, .as_double = value.gauge};
    case DS_TYPE_DERIVE:
        return (struct reading){READING_SIGNED, .as_signed = value.derive};
    case DS_TYPE_COUNTER:
        return (struct reading){READING_UNSIGNED, .as_unsigned = value.counter};
    default:
        return (struct reading){READING_UNSIGNED, .as_unsigned = value.absolute};
    }
}

static bool time_of(const value_list_t *list, int64_t *time)
{
    uint64_t step = (uint64_t)settings.time_precision;

    return !__builtin_mul_overflow((CDTIME_T_TO_NS(list->time) + step / 2) / step, step, time);
}

static int append(const char *tag, const char *metric, int64_t time, struct reading value)
{
    if (db != NULL)
        return reading_append(db, tag, metric, time, value) == TSDB_OK ? 0 : lose(tsdb_last_error());
    if (is_preparing && backlog.bytes < settings.options.memory_bytes &&
        backlog_add(&backlog, tag, metric, time, value))
        return 0;
    return lose("the database is not open, and no more values can wait for it");
}

static int append_list(const data_set_t *set, const value_list_t *list)
{
    char tag[NAME_BYTES], metric[NAME_BYTES];
    gauge_t *rates = NULL;
    int64_t time = 0;
    int result = 0;

    if (set->ds_num != list->values_len)
        return lose("a list of values does not match its type");
    if (!time_of(list, &time))
        return lose("a time is past the year 2262");
    if (name_tag(list, tag) != TSDB_OK)
        return lose(tsdb_last_error());
    for (size_t i = 0; i < set->ds_num; i++) {
        struct reading value = reading_of(list->values[i], set->ds[i].type);

        if (settings.store_rates && set->ds[i].type != DS_TYPE_GAUGE) {
            if (rates == NULL && (rates = uc_get_rate(set, list)) == NULL) {
                result = lose("collectd has no rate for a counter");
                continue;
            }
            value = (struct reading){READING_DOUBLE, .as_double = rates[i]};
            /* A counter's first reading has no rate. */
            if (isnan(rates[i]))
                continue;
        }
        name_metric(list, &set->ds[i], metric);
        if (append(tag, metric, time, value) != 0)
            result = -1;
    }
    free(rates);
    return result;
}

/* Call this with the lock held exclusively. A volume may be mounted late, or a full disk cleared, so a failure is not
 * final. */
static void database_prepare(void)
{
    tsdb_status status = db != NULL ? TSDB_OK : tsdb_open(settings.path, &settings.options, &db);

    if (status == TSDB_OK)
        lost_values += backlog_drain(&backlog, db);
    /* Setting a rule tells the library to trust the clock, which may be wrong just after a machine starts. So an
     * unchanged rule is not set again. */
    int64_t stored = 0;
    if (status == TSDB_OK && settings.has_retention)
        status = tsdb_get_retention(db, NULL, &stored);
    if (status == TSDB_OK && settings.has_retention && stored != settings.retention)
        status = tsdb_retain(db, NULL, settings.retention);
    if (status != TSDB_OK && !has_logged_failure)
        ERROR(PLUGIN_NAME " plugin: cannot %s %s, and will keep trying: %s",
              db == NULL ? "open" : "set the retention of", settings.path, tsdb_last_error());
    if (status == TSDB_OK && has_logged_failure)
        NOTICE(PLUGIN_NAME " plugin: %s is ready", settings.path);
    has_logged_failure = status != TSDB_OK;
    is_preparing = status != TSDB_OK;
    next_attempt = cdtime() + TIME_T_TO_CDTIME_T(RETRY_SECONDS);
}

static void handle_take(bool is_urgent)
{
    if (!is_preparing) {
        pthread_rwlock_rdlock(&handle_lock);
        return;
    }
    pthread_rwlock_wrlock(&handle_lock);
    if (is_preparing && (is_urgent || cdtime() >= next_attempt))
        database_prepare();
}

static int on_write(const data_set_t *set, const value_list_t *list, user_data_t *unused)
{
    (void)unused;
    handle_take(false);
    int result = append_list(set, list);
    pthread_rwlock_unlock(&handle_lock);
    return result;
}

/* A commit stores all that waits, which covers whatever age or identifier was asked for. */
static int on_flush(cdtime_t age, const char *identifier, user_data_t *unused)
{
    (void)age, (void)identifier, (void)unused;
    handle_take(true);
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
    if (misconfigured)
        return -1;
    settings.options.flags = TSDB_OPEN_BACKGROUND;
    settings.options.log = on_warning;
    pthread_rwlock_wrlock(&handle_lock);
    database_prepare();
    pthread_rwlock_unlock(&handle_lock);
    return 0;
}

static int on_shutdown(void)
{
    pthread_rwlock_wrlock(&handle_lock);
    if (is_preparing)
        database_prepare();
    is_preparing = false;
    lost_values += backlog_drain(&backlog, db);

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
