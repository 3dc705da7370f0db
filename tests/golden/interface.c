/* Compiles only while tsdb.h keeps its released interface. Lines may be added, and none may change. library.sh holds
 * the exported symbols to the list of functions. */
#include <tsdb.h>

#define FIELD(record, field, offset, ...)                                                                              \
    _Static_assert(offsetof(record, field) == (offset) &&                                                              \
                       __builtin_types_compatible_p(__typeof__(((record *)0)->field), __VA_ARGS__),                    \
                   #record "." #field)
#define CONSTANT(name, value) _Static_assert((name) == (value), #name)
#define LIMIT(name, least) _Static_assert((name) >= (least), #name)
#define FUNCTION(name, result, ...)                                                                                    \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result(__VA_ARGS__)), #name)

/* NOLINTBEGIN(misc-redundant-expression): each constant is compared with the number that it stands for. */
FIELD(tsdb_options, size, 0, size_t);
FIELD(tsdb_options, device, 8, tsdb_device);
FIELD(tsdb_options, threads, 12, unsigned);
FIELD(tsdb_options, memory_bytes, 16, uint64_t);
FIELD(tsdb_options, gpu_cache_bytes, 24, uint64_t);
FIELD(tsdb_options, commit_points, 32, uint64_t);
FIELD(tsdb_options, commit_milliseconds, 40, uint64_t);
FIELD(tsdb_options, cursor_seconds, 48, uint64_t);
FIELD(tsdb_options, log, 56, void (*)(void *, const char *));
FIELD(tsdb_options, log_context, 64, void *);
FIELD(tsdb_options, flags, 72, uint64_t);

FIELD(tsdb_promql_request, size, 0, size_t);
FIELD(tsdb_promql_request, text, 8, const char *);
FIELD(tsdb_promql_request, start, 16, int64_t);
FIELD(tsdb_promql_request, end, 24, int64_t);
FIELD(tsdb_promql_request, step, 32, int64_t);
FIELD(tsdb_promql_request, lookback, 40, int64_t);
FIELD(tsdb_promql_request, subquery_step, 48, int64_t);
FIELD(tsdb_promql_request, timeout, 56, int64_t);
FIELD(tsdb_promql_request, progress, 64, bool (*)(void *, double));
FIELD(tsdb_promql_request, progress_context, 72, void *);
FIELD(tsdb_promql_request, snapshot, 80, tsdb_snapshot *);
FIELD(tsdb_promql_request, error_at, 88, size_t *);

FIELD(tsdb_renamed, tag, 0, const char *);
FIELD(tsdb_renamed, metric, 8, const char *);
FIELD(tsdb_renamed, new_tag, 16, const char *);
FIELD(tsdb_renamed, new_metric, 24, const char *);
FIELD(tsdb_renamed, points, 32, uint64_t);
FIELD(tsdb_renaming, size, 0, size_t);
FIELD(tsdb_renaming, tag, 8, const char *);
FIELD(tsdb_renaming, metric, 16, const char *);
FIELD(tsdb_renaming, labels, 24, const tsdb_label *);
FIELD(tsdb_renaming, label_count, 32, size_t);
FIELD(tsdb_renaming, flags, 40, uint64_t);
FIELD(tsdb_renaming, context, 56, void *);
FIELD(tsdb_clashes, size, 0, size_t);
FIELD(tsdb_clashes, replaced, 8, uint64_t);
FIELD(tsdb_clashes, own, 16, uint64_t);
FIELD(tsdb_clashes, stored, 24, uint64_t);
FIELD(tsdb_clashes, tag, 32, uint32_t);
FIELD(tsdb_clashes, metric, 36, uint32_t);
FIELD(tsdb_clashes, time, 40, int64_t);
FIELD(tsdb_clashes, old_value, 48, double);
FIELD(tsdb_clashes, new_value, 56, double);
FIELD(tsdb_clashes, last_time, 64, int64_t);
FIELD(tsdb_clashes, old_integer, 72, tsdb_integer);
FIELD(tsdb_clashes, new_integer, 88, tsdb_integer);

FIELD(tsdb_integer, low, 0, uint64_t);
FIELD(tsdb_integer, high, 8, int64_t);

FIELD(tsdb_label, name, 0, const char *);
FIELD(tsdb_label, value, 8, const char *);
CONSTANT(sizeof(tsdb_label), 16);

FIELD(tsdb_records, size, 0, size_t);
FIELD(tsdb_records, count, 8, size_t);
FIELD(tsdb_records, tags, 16, const uint32_t *);
FIELD(tsdb_records, metrics, 24, const uint32_t *);
FIELD(tsdb_records, times, 32, const int64_t *);
FIELD(tsdb_records, values, 40, const double *);
FIELD(tsdb_records, integers, 48, const tsdb_integer *);

FIELD(tsdb_matcher, label, 0, const char *);
FIELD(tsdb_matcher, op, 8, tsdb_match_op);
FIELD(tsdb_matcher, value, 16, const char *);
CONSTANT(sizeof(tsdb_matcher), 24);

FIELD(tsdb_selection, size, 0, size_t);
FIELD(tsdb_selection, tags, 8, const char *const *);
FIELD(tsdb_selection, tag_count, 16, size_t);
FIELD(tsdb_selection, metrics, 24, const char *const *);
FIELD(tsdb_selection, metric_count, 32, size_t);
FIELD(tsdb_selection, from, 40, const int64_t *);
FIELD(tsdb_selection, to, 48, const int64_t *);
FIELD(tsdb_selection, match, 56, const char *);
FIELD(tsdb_selection, flags, 64, uint64_t);
FIELD(tsdb_selection, progress, 72, bool (*)(void *, double));
FIELD(tsdb_selection, progress_context, 80, void *);
FIELD(tsdb_selection, matchers, 88, const tsdb_matcher *);
FIELD(tsdb_selection, matcher_count, 96, size_t);
FIELD(tsdb_selection, snapshot, 104, tsdb_snapshot *);
FIELD(tsdb_selection, value, 112, const char *);

FIELD(tsdb_reading, size, 0, size_t);
FIELD(tsdb_reading, limit, 8, uint64_t);
FIELD(tsdb_reading, flags, 16, uint64_t);
FIELD(tsdb_reading, part, 24, uint64_t);
FIELD(tsdb_reading, parts, 32, uint64_t);

FIELD(tsdb_aggregate_spec, kind, 0, tsdb_aggregate_kind);
FIELD(tsdb_aggregate_spec, share, 8, double);
CONSTANT(sizeof(tsdb_aggregate_spec), 16);

FIELD(tsdb_key, kind, 0, tsdb_key_kind);
FIELD(tsdb_key, label, 8, const char *);
CONSTANT(sizeof(tsdb_key), 16);

FIELD(tsdb_grouping, size, 0, size_t);
FIELD(tsdb_grouping, aggregates, 8, const char *);
FIELD(tsdb_grouping, by, 16, const char *);
FIELD(tsdb_grouping, every, 24, const char *);
FIELD(tsdb_grouping, zone, 32, const char *);
FIELD(tsdb_grouping, closed, 40, const char *);
FIELD(tsdb_grouping, fill, 48, const char *);
FIELD(tsdb_grouping, aggregate_specs, 56, const tsdb_aggregate_spec *);
FIELD(tsdb_grouping, aggregate_count, 64, size_t);
FIELD(tsdb_grouping, keys, 72, const tsdb_key *);
FIELD(tsdb_grouping, key_count, 80, size_t);
FIELD(tsdb_grouping, width, 88, int64_t);
FIELD(tsdb_grouping, origin, 96, int64_t);
FIELD(tsdb_grouping, flags, 104, uint64_t);
FIELD(tsdb_grouping, offset, 112, const char *);
FIELD(tsdb_grouping, cycle, 120, const char *);
FIELD(tsdb_grouping, fill_limit, 128, const char *);

FIELD(tsdb_binning, size, 0, size_t);
FIELD(tsdb_binning, bins, 8, size_t);
FIELD(tsdb_binning, range, 16, const double *);
FIELD(tsdb_binning, every, 24, const char *);
FIELD(tsdb_binning, zone, 32, const char *);
FIELD(tsdb_binning, width, 40, int64_t);
FIELD(tsdb_binning, origin, 48, int64_t);

FIELD(tsdb_joint_binning, size, 0, size_t);
FIELD(tsdb_joint_binning, bins, 8, const size_t *);
FIELD(tsdb_joint_binning, ranges, 16, const double *);
FIELD(tsdb_joint_binning, every, 24, const char *);
FIELD(tsdb_joint_binning, zone, 32, const char *);
FIELD(tsdb_joint_binning, width, 40, int64_t);
FIELD(tsdb_joint_binning, origin, 48, int64_t);

FIELD(tsdb_column, name, 0, const char *);
FIELD(tsdb_column, type, 8, tsdb_type);
FIELD(tsdb_column, ids, 16, const uint32_t *);
FIELD(tsdb_column, integers, 24, const int64_t *);
FIELD(tsdb_column, doubles, 32, const double *);
FIELD(tsdb_column, texts, 40, const char *const *);
FIELD(tsdb_column, large, 48, const tsdb_integer *);

FIELD(tsdb_partial, data, 0, const void *);
FIELD(tsdb_partial, bytes, 8, size_t);
CONSTANT(sizeof(tsdb_partial), 16);

FIELD(tsdb_rollup, every, 0, int64_t);
FIELD(tsdb_rollup, nanoseconds, 8, int64_t);

FIELD(tsdb_rule, size, 0, size_t);
FIELD(tsdb_rule, metric, 8, const char *);
FIELD(tsdb_rule, match, 16, const char *);
FIELD(tsdb_rule, nanoseconds, 24, int64_t);
FIELD(tsdb_rule, rollups, 32, const tsdb_rollup *);
FIELD(tsdb_rule, rollup_count, 40, size_t);

FIELD(tsdb_watch, size, 0, size_t);
FIELD(tsdb_watch, progress, 8, bool (*)(void *, double));
FIELD(tsdb_watch, problem, 16, void (*)(void *, const char *));
FIELD(tsdb_watch, context, 24, void *);
FIELD(tsdb_watch, lost, 32, void (*)(void *, const char *, const char *, int64_t, int64_t));

FIELD(tsdb_stats, size, 0, size_t);
FIELD(tsdb_stats, points, 8, uint64_t);
FIELD(tsdb_stats, series, 16, uint64_t);
FIELD(tsdb_stats, segments, 24, uint64_t);
FIELD(tsdb_stats, chunks, 32, uint64_t);
FIELD(tsdb_stats, chunk_bytes, 40, uint64_t);
FIELD(tsdb_stats, file_bytes, 48, uint64_t);
FIELD(tsdb_stats, tags, 56, uint64_t);
FIELD(tsdb_stats, metrics, 64, uint64_t);
FIELD(tsdb_stats, name_bytes, 72, uint64_t);
FIELD(tsdb_stats, index_bytes, 80, uint64_t);
FIELD(tsdb_stats, free_bytes, 88, uint64_t);
FIELD(tsdb_stats, other_bytes, 96, uint64_t);

FIELD(tsdb_counters, size, 0, size_t);
FIELD(tsdb_counters, gpu_jobs, 8, uint64_t);
FIELD(tsdb_counters, cpu_jobs, 16, uint64_t);
FIELD(tsdb_counters, gpu_cache_bytes, 24, uint64_t);
FIELD(tsdb_counters, allocate_seconds, 32, double);
FIELD(tsdb_counters, copy_in_seconds, 40, double);
FIELD(tsdb_counters, run_seconds, 48, double);
FIELD(tsdb_counters, copy_out_seconds, 56, double);
FIELD(tsdb_counters, store_seconds, 64, double);
FIELD(tsdb_counters, chunks_read, 72, uint64_t);
FIELD(tsdb_counters, names_read, 80, uint64_t);
FIELD(tsdb_counters, commits, 88, uint64_t);
FIELD(tsdb_counters, merges, 96, uint64_t);
FIELD(tsdb_counters, merged_points, 104, uint64_t);
FIELD(tsdb_counters, gpu_merge_jobs, 112, uint64_t);
FIELD(tsdb_counters, expired_points, 120, uint64_t);

FIELD(tsdb_snappy_stream, size, 0, size_t);
FIELD(tsdb_snappy_stream, in, 8, const void *);
FIELD(tsdb_snappy_stream, in_bytes, 16, size_t);
FIELD(tsdb_snappy_stream, out, 24, void *);
FIELD(tsdb_snappy_stream, room, 32, size_t);
FIELD(tsdb_snappy_stream, flags, 40, uint64_t);
FIELD(tsdb_snappy_stream, state, 48, uint64_t[2]);

CONSTANT(TSDB_OK, 0);
CONSTANT(TSDB_INVALID, 1);
CONSTANT(TSDB_NO_MEMORY, 2);
CONSTANT(TSDB_NOT_FOUND, 3);
CONSTANT(TSDB_FOREIGN, 4);
CONSTANT(TSDB_DAMAGED, 5);
CONSTANT(TSDB_NEWER_FORMAT, 6);
CONSTANT(TSDB_IO, 7);
CONSTANT(TSDB_FULL, 8);
CONSTANT(TSDB_NO_GPU, 9);
CONSTANT(TSDB_GPU_FAILED, 10);
CONSTANT(TSDB_READ_ONLY, 11);
CONSTANT(TSDB_EXPIRED, 12);
CONSTANT(TSDB_CANCELLED, 13);
CONSTANT(TSDB_TOO_SMALL, 14);
CONSTANT(TSDB_CLASH, 15);
CONSTANT(TSDB_BUSY, 16);
CONSTANT(TSDB_DEVICE_AUTO, 0);
CONSTANT(TSDB_DEVICE_CPU, 1);
CONSTANT(TSDB_DEVICE_GPU, 2);
CONSTANT(TSDB_TAG, 0);
CONSTANT(TSDB_METRIC, 1);
CONSTANT(TSDB_TYPE_TAG, 0);
CONSTANT(TSDB_TYPE_METRIC, 1);
CONSTANT(TSDB_TYPE_TIME, 2);
CONSTANT(TSDB_TYPE_INTEGER, 3);
CONSTANT(TSDB_TYPE_VALUE, 4);
CONSTANT(TSDB_TYPE_RESULT, 5);
CONSTANT(TSDB_TYPE_LABEL, 6);
CONSTANT(TSDB_TYPE_NULLABLE, 7);
CONSTANT(TSDB_OPEN_READ_ONLY, 1);
CONSTANT(TSDB_OPEN_BACKGROUND, 2);
CONSTANT(TSDB_OPEN_NO_UPKEEP, 4);
LIMIT(TSDB_NAME_MAX, 16384);
CONSTANT(TSDB_MATCH_EQUAL, 0);
CONSTANT(TSDB_MATCH_NOT_EQUAL, 1);
CONSTANT(TSDB_MATCH_REGEX, 2);
CONSTANT(TSDB_MATCH_NOT_REGEX, 3);
LIMIT(TSDB_MATCHERS_MAX, 64);
LIMIT(TSDB_COMPARISONS_MAX, 16);
CONSTANT(TSDB_SELECT_EXACT, 1);
CONSTANT(TSDB_SELECT_GLOBS, 2);
CONSTANT(TSDB_SELECT_AS_DELETE, 8);
CONSTANT(TSDB_RENAME_OVERWRITE, 1);
CONSTANT(TSDB_RENAME_SHORTER_RETENTION, 2);
CONSTANT(TSDB_RENAME_DRY_RUN, 4);
CONSTANT(TSDB_SELECT_EXACT_METRICS, 4);
CONSTANT(TSDB_READ_LATEST, 1);
CONSTANT(TSDB_READ_WIDE, 2);
LIMIT(TSDB_WIDE_COLUMNS_MAX, 16000);
CONSTANT(TSDB_AGGREGATE_COUNT, 0);
CONSTANT(TSDB_AGGREGATE_SUM, 1);
CONSTANT(TSDB_AGGREGATE_MIN, 2);
CONSTANT(TSDB_AGGREGATE_MAX, 3);
CONSTANT(TSDB_AGGREGATE_MEAN, 4);
CONSTANT(TSDB_AGGREGATE_STDDEV, 5);
CONSTANT(TSDB_AGGREGATE_FIRST, 6);
CONSTANT(TSDB_AGGREGATE_LAST, 7);
CONSTANT(TSDB_AGGREGATE_INCREASE, 8);
CONSTANT(TSDB_AGGREGATE_RATE, 9);
CONSTANT(TSDB_AGGREGATE_QUANTILE, 10);
CONSTANT(TSDB_AGGREGATE_DELTA, 11);
CONSTANT(TSDB_AGGREGATE_INTEGRAL, 12);
CONSTANT(TSDB_AGGREGATE_CIRCULAR_MEAN, 13);
CONSTANT(TSDB_KEY_TAG, 0);
CONSTANT(TSDB_KEY_METRIC, 1);
CONSTANT(TSDB_KEY_LABEL, 2);
CONSTANT(TSDB_GROUP_WITHOUT, 1);
CONSTANT(TSDB_GROUP_WIDE, 2);
LIMIT(TSDB_AGGREGATES_MAX, 128);
LIMIT(TSDB_KEYS_MAX, 16);
LIMIT(TSDB_FILL_MAX, 1000000000);
LIMIT(TSDB_BINS_MAX, 1000000);
LIMIT(TSDB_AXES_MAX, 8);
CONSTANT(TSDB_RETAIN_FOREVER, 0);
CONSTANT(TSDB_RETAIN_DEFAULT, -1);
LIMIT(TSDB_ROLLUPS_MAX, 4);
LIMIT(TSDB_MATCH_RULES_MAX, 64);
CONSTANT(TSDB_SNAPPY_FIRST, 1);
CONSTANT(TSDB_SNAPPY_LAST, 2);
CONSTANT(TSDB_SNAPPY_BLOCK_MAX, 65536);
CONSTANT(TSDB_SNAPPY_FRAME_MAX, 524288);
CONSTANT(TSDB_UNANSWERABLE, 17);
CONSTANT(TSDB_PROMQL_SCALAR, 0);
CONSTANT(TSDB_PROMQL_STRING, 1);
CONSTANT(TSDB_PROMQL_VECTOR, 2);
CONSTANT(TSDB_PROMQL_MATRIX, 3);
LIMIT(TSDB_PROMQL_BYTES_MAX, 65536);
LIMIT(TSDB_PROMQL_DEPTH_MAX, 256);
LIMIT(TSDB_PROMQL_STEPS_MAX, 10000000);

FUNCTION(tsdb_last_error, const char *, void);
FUNCTION(tsdb_version, const char *, void);
FUNCTION(tsdb_backends, const char *, void);
FUNCTION(tsdb_gpu_name, tsdb_status, const char **);
FUNCTION(tsdb_open, tsdb_status, const char *, const tsdb_options *, tsdb_db **);
FUNCTION(tsdb_close, tsdb_status, tsdb_db *);
FUNCTION(tsdb_intern, tsdb_status, tsdb_db *, tsdb_kind, const char *const *, size_t, uint32_t *);
FUNCTION(tsdb_lookup, tsdb_status, tsdb_db *, tsdb_kind, const char *, uint32_t *);
FUNCTION(tsdb_name, tsdb_status, tsdb_db *, tsdb_kind, uint32_t, const char **);
FUNCTION(tsdb_find, tsdb_status, tsdb_db *, tsdb_kind, const char *, uint32_t *, size_t, size_t *);
FUNCTION(tsdb_complete, tsdb_status, tsdb_db *, tsdb_kind, const char *, uint32_t *, size_t, size_t *);
FUNCTION(tsdb_tag_build, tsdb_status, const tsdb_label *, size_t, char *, size_t);
FUNCTION(tsdb_tag_normalize, tsdb_status, const char *, char *, size_t);
FUNCTION(tsdb_tag_split, tsdb_status, const char *, tsdb_label **, size_t *);
FUNCTION(tsdb_labels_free, void, tsdb_label *);
FUNCTION(tsdb_regex_open, tsdb_status, const char *, size_t, tsdb_regex **);
FUNCTION(tsdb_regex_match, tsdb_status, const tsdb_regex *, const char *, size_t, bool *);
FUNCTION(tsdb_regex_search, tsdb_status, const tsdb_regex *, const char *, size_t, size_t *);
FUNCTION(tsdb_regex_close, void, tsdb_regex *);
FUNCTION(tsdb_zone_open, tsdb_status, const char *, tsdb_zone **);
FUNCTION(tsdb_zone_offset, int32_t, const tsdb_zone *, int64_t);
FUNCTION(tsdb_zone_resolve, int, const tsdb_zone *, int64_t, int64_t *, int64_t *);
FUNCTION(tsdb_zone_close, void, tsdb_zone *);
FUNCTION(tsdb_append, tsdb_status, tsdb_db *, const char *, const char *, int64_t, double);
FUNCTION(tsdb_append_int64, tsdb_status, tsdb_db *, const char *, const char *, int64_t, int64_t);
FUNCTION(tsdb_append_uint64, tsdb_status, tsdb_db *, const char *, const char *, int64_t, uint64_t);
FUNCTION(tsdb_append_records, tsdb_status, tsdb_db *, const tsdb_records *);
FUNCTION(tsdb_commit, tsdb_status, tsdb_db *);
FUNCTION(tsdb_rollback, tsdb_status, tsdb_db *);
FUNCTION(tsdb_probe, tsdb_status, tsdb_db *, uint64_t);
FUNCTION(tsdb_load_begin, tsdb_status, tsdb_db *, tsdb_load **);
FUNCTION(tsdb_load_intern, tsdb_status, tsdb_load *, tsdb_kind, const char *, uint32_t *);
FUNCTION(tsdb_load_append, tsdb_status, tsdb_load *, const tsdb_records *);
FUNCTION(tsdb_load_append_in_turn, tsdb_status, tsdb_load *, uint64_t, const tsdb_records *);
FUNCTION(tsdb_load_replaced, tsdb_status, tsdb_load *, uint64_t *);
FUNCTION(tsdb_load_commit, tsdb_status, tsdb_load *);
FUNCTION(tsdb_load_begin_checked, tsdb_status, tsdb_db *, tsdb_load **);
FUNCTION(tsdb_load_commit_checked, tsdb_status, tsdb_load *, tsdb_clashes *);
FUNCTION(tsdb_load_close, void, tsdb_load *);
FUNCTION(tsdb_snapshot_open, tsdb_status, tsdb_db *, tsdb_snapshot **);
FUNCTION(tsdb_snapshot_close, void, tsdb_snapshot *);
FUNCTION(tsdb_read, tsdb_status, tsdb_db *, const tsdb_selection *, const tsdb_reading *, tsdb_cursor **);
FUNCTION(tsdb_hold_names, uint64_t, tsdb_db *);
FUNCTION(tsdb_release_names, void, tsdb_db *, uint64_t);
FUNCTION(tsdb_list_labels, tsdb_status, tsdb_db *, const tsdb_selection *, tsdb_cursor **);
FUNCTION(tsdb_list_label_values, tsdb_status, tsdb_db *, const tsdb_selection *, const char *, tsdb_cursor **);
FUNCTION(tsdb_list_metrics, tsdb_status, tsdb_db *, const tsdb_selection *, tsdb_cursor **);
FUNCTION(tsdb_list_series, tsdb_status, tsdb_db *, const tsdb_selection *, tsdb_cursor **);
FUNCTION(tsdb_series, tsdb_status, tsdb_db *, const tsdb_selection *, tsdb_cursor **);
FUNCTION(tsdb_gaps, tsdb_status, tsdb_db *, const tsdb_selection *, int64_t, tsdb_cursor **);
FUNCTION(tsdb_aggregate, tsdb_status, tsdb_db *, const tsdb_selection *, const tsdb_grouping *, tsdb_cursor **);
FUNCTION(tsdb_is_undefined, bool, double);
FUNCTION(tsdb_histogram, tsdb_status, tsdb_db *, const tsdb_selection *, const tsdb_binning *, tsdb_cursor **);
FUNCTION(tsdb_joint_histogram, tsdb_status, tsdb_db *, const tsdb_selection *, const tsdb_joint_binning *,
         tsdb_cursor **);
FUNCTION(tsdb_histogram_axis, tsdb_status, const tsdb_cursor *, size_t, size_t *, double *);
FUNCTION(tsdb_histogram_outside, void, const tsdb_cursor *, uint64_t *, uint64_t *, uint64_t *);
FUNCTION(tsdb_column_count, size_t, const tsdb_cursor *);
FUNCTION(tsdb_column_at, const tsdb_column *, const tsdb_cursor *, size_t);
FUNCTION(tsdb_next, tsdb_status, tsdb_cursor *, size_t *);
FUNCTION(tsdb_rows_ready, size_t, const tsdb_cursor *);
FUNCTION(tsdb_cursor_close, void, tsdb_cursor *);
FUNCTION(tsdb_partial_aggregate, tsdb_status, tsdb_db *, const tsdb_selection *, const tsdb_grouping *, tsdb_partial *);
FUNCTION(tsdb_partial_histogram, tsdb_status, tsdb_db *, const tsdb_selection *, const tsdb_binning *,
         const tsdb_partial *, tsdb_partial *);
FUNCTION(tsdb_partial_joint_histogram, tsdb_status, tsdb_db *, const tsdb_selection *, const tsdb_joint_binning *,
         const tsdb_partial *, tsdb_partial *);
FUNCTION(tsdb_partial_merge, tsdb_status, const tsdb_partial *, size_t, tsdb_partial *);
FUNCTION(tsdb_partial_answer, tsdb_status, const tsdb_partial *, tsdb_cursor **);
FUNCTION(tsdb_partial_free, void, tsdb_partial *);
FUNCTION(tsdb_promql, tsdb_status, tsdb_db *, const tsdb_promql_request *, tsdb_promql_type *, tsdb_cursor **);
FUNCTION(tsdb_partial_promql, tsdb_status, tsdb_db *, const tsdb_promql_request *, tsdb_partial *);
FUNCTION(tsdb_promql_answer, tsdb_status, const tsdb_promql_request *, const tsdb_partial *, size_t, tsdb_promql_type *,
         tsdb_cursor **);
FUNCTION(tsdb_promql_selector, tsdb_status, const char *, tsdb_matcher **, size_t *);
FUNCTION(tsdb_matchers_free, void, tsdb_matcher *);
FUNCTION(tsdb_delete, tsdb_status, tsdb_db *, const tsdb_selection *);
FUNCTION(tsdb_rename, tsdb_status, tsdb_db *, const tsdb_selection *, const tsdb_renaming *, tsdb_clashes *);
FUNCTION(tsdb_retain, tsdb_status, tsdb_db *, const char *, int64_t);
FUNCTION(tsdb_get_retention, tsdb_status, tsdb_db *, const char *, int64_t *);
FUNCTION(tsdb_upkeep, tsdb_status, tsdb_db *, bool *);
FUNCTION(tsdb_get_age_limit, tsdb_status, tsdb_db *, const char *, int64_t *);
FUNCTION(tsdb_set_rule, tsdb_status, tsdb_db *, const tsdb_rule *);
FUNCTION(tsdb_count_expiring, tsdb_status, tsdb_db *, const tsdb_rule *, uint64_t *);
FUNCTION(tsdb_list_rules, tsdb_status, tsdb_db *, void (*)(void *, const tsdb_rule *), void *);
FUNCTION(tsdb_set_cap, tsdb_status, tsdb_db *, uint64_t);
FUNCTION(tsdb_get_cap, tsdb_status, tsdb_db *, uint64_t *);
FUNCTION(tsdb_compact, tsdb_status, tsdb_db *, const tsdb_watch *, bool *);
FUNCTION(tsdb_backup, tsdb_status, tsdb_db *, const char *, const tsdb_watch *);
FUNCTION(tsdb_check, tsdb_status, const char *, const tsdb_watch *);
FUNCTION(tsdb_salvage, tsdb_status, const char *, const char *, const tsdb_watch *);
FUNCTION(tsdb_get_sizes, tsdb_status, tsdb_db *, tsdb_stats *);
FUNCTION(tsdb_get_stats, tsdb_status, tsdb_db *, tsdb_stats *);
FUNCTION(tsdb_get_counters, tsdb_status, tsdb_db *, tsdb_counters *);
FUNCTION(tsdb_get_thread_jobs, void, uint64_t *, uint64_t *);
FUNCTION(tsdb_snappy_open, tsdb_status, const tsdb_options *, tsdb_snappy **);
FUNCTION(tsdb_snappy_compress, tsdb_status, tsdb_snappy *, tsdb_snappy_stream *);
FUNCTION(tsdb_snappy_bound, size_t, size_t);
FUNCTION(tsdb_snappy_decompress, tsdb_status, tsdb_snappy *, tsdb_snappy_stream *);
FUNCTION(tsdb_snappy_get_counters, tsdb_status, tsdb_snappy *, tsdb_counters *);
FUNCTION(tsdb_snappy_close, void, tsdb_snappy *);
/* NOLINTEND(misc-redundant-expression) */
