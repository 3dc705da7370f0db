add_library(tsdb_query OBJECT
  calendar/cycle.c calendar/length.c calendar/rule.c calendar/span.c calendar/tzif.c calendar/zone.c
  calendar/zone_open.c
  cpu/cell_counts.c cpu/cell_states.c cpu/executor.c cpu/fences.c cpu/fused.c cpu/gather.c cpu/general.c cpu/joint.c
  cpu/quantiles.c cpu/reduce.c
  partial/answer.c partial/blob.c partial/compute.c partial/merge.c partial/partial_result.c
  promql/syntax/numbers.c promql/syntax/parser.c promql/syntax/selector.c promql/syntax/times.c promql/syntax/tokens.c
  promql/syntax/tree.c promql/syntax/types.c
  promql/answer.c promql/partial.c promql/query.c promql/cpu/executor.c promql/cpu/range_vector.c promql/cpu/samples.c promql/cpu/scan.c
  promql/plan/count_values.c promql/plan/expression.c promql/plan/grouping.c promql/plan/histograms.c
  promql/plan/label_sets.c promql/plan/match.c promql/plan/numbers.cpp promql/plan/planner.c promql/plan/relabel.c
  promql/plan/parsed_tags.c promql/plan/series_cache.c promql/plan/source.c promql/plan/stored_labels.c promql/plan/windows.c
  promql/run/aggregations.c promql/run/evaluate.c promql/run/evaluator.c promql/run/tables.c promql/run/windowing.c
  requests/aggregate.c requests/axes.c requests/cursor.c requests/delete.c requests/deltas.c requests/extent.c
  requests/fill.c requests/gaps.c requests/grouping.c requests/histogram.c requests/latest.c requests/listing.c
  requests/means.c requests/neighbours.c
  requests/quantiles.c requests/query.c requests/radix_select.c requests/read.c requests/rename.c
  requests/shared_snapshot.c requests/stages.c requests/stats.c requests/unsorted.c requests/wide.c
  requests/wide_names.c requests/wide_stripes.c
  retention/bucket_times.c retention/buckets.c retention/expiring.c
  retention/rollup_job.c retention/scoped.c
  scan/dead_rows.c scan/overlap.c scan/partitions.c scan/pass.c scan/plan.c scan/presence.c scan/range.c scan/result.c
  scan/failing_rows.c scan/row_estimate.c scan/series_search.c
  select/by_label.c select/by_name.c select/find.c select/glob.c select/group_field.c select/guarded_re2.cpp
  select/comparisons.c select/keys.c select/literal_prefixes.c select/matchers.c select/regex.c select/rule_matchers.c select/selection.c select/without.c)
# It changes no result, and lets loops with choices between doubles be vectorised.
set_source_files_properties(promql/cpu/executor.c promql/cpu/scan.c PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
target_link_libraries(tsdb_query PUBLIC tsdb_engine PRIVATE PkgConfig::RE2)

if(TSDB_HAS_CUDA)
  target_sources(tsdb_query PRIVATE
    cuda/admission.c cuda/cache.c cuda/cell_states.c cuda/executor.c cuda/scan.c
    cuda/cut.cu cuda/failing_rows.cu cuda/fused_count.cu cuda/fused_decimals.cu cuda/fused_details.cu
    cuda/fused_doubles.cu cuda/fused_joint.cu cuda/gather.cu cuda/join.cu cuda/joint_sets.cu cuda/quantiles.cu
    cuda/rates.cu cuda/reduce_by_key.cu cuda/runs.cu cuda/tables.cu
    promql/cuda/executor.c promql/cuda/operations.cu promql/cuda/samples.cu)
else()
  target_sources(tsdb_query PRIVATE cuda/absent.c promql/cuda/absent.c)
endif()
