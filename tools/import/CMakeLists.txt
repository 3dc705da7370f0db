# The importer.

find_package(BZip2 REQUIRED)
pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(EXPAT REQUIRED IMPORTED_TARGET expat)
pkg_check_modules(LZMA REQUIRED IMPORTED_TARGET liblzma)
pkg_check_modules(MAGIC REQUIRED IMPORTED_TARGET libmagic)
pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl)

add_library(tsdb_import STATIC
  clash.c name_words.c parsed_batch.c record.c status.c
  formats/cell.c formats/row_converter.c formats/row_names.c formats/row_reader.c formats/row_values.c formats/split.c
  formats/csv/aligned.c formats/csv/csv.c formats/csv/long_table.c formats/csv/row_stream.c
  formats/json/document.c formats/json/exports.c formats/json/flatten.c formats/json/jsonl.c formats/json/respell.c
  formats/json/shape.c formats/json/tree.c formats/json/writer.c
  formats/lines/graphite.c formats/lines/influx.c formats/lines/line_reader.c formats/lines/memo.c
  formats/lines/prometheus.c formats/lines/rows.c formats/lines/series.c formats/lines/words.c
  formats/time/count.c formats/time/explain.c formats/time/fast_path.c formats/time/folds.c formats/time/leaps.c
  formats/time/lexicon.c
  formats/time/parts.c formats/time/pattern.c formats/time/row_time.c formats/time/spelling.c formats/time/stamp.c
  formats/time/words.c formats/time/zones.c
  formats/xlsx/number_format.c formats/xlsx/package.c formats/xlsx/sheet.c formats/xlsx/workbook.c
  infer/csv.c infer/inference.c infer/jsonl.c infer/lines.c infer/schema.c
  infer/check/check.c infer/check/clashes.c infer/check/fit.c infer/check/key_columns.c infer/check/layout.c
  infer/check/merges.c infer/check/quantities.c infer/check/question.c infer/check/splits.c infer/check/times.c
  infer/columns/annotated.c infer/columns/columns.c infer/columns/decimal_mark.c infer/columns/keys.c
  infer/columns/missing.c infer/columns/naming.c infer/columns/statistics.c infer/columns/wide_export.c
  infer/layout/alignment.c infer/layout/header.c infer/layout/outline.c infer/layout/row_kind.c infer/layout/shape.c
  infer/sample/grid.c infer/sample/grid_builder.c
  infer/time/candidate.c infer/time/choosing.c infer/time/clock_columns.c infer/time/column_sample.c
  infer/time/companions.c infer/time/date_columns.c infer/time/heading.c infer/time/mark_columns.c infer/time/order.c
  infer/time/preamble.c infer/time/redundant_columns.c infer/time/refusal.c infer/time/time_format.c
  input/archive_reader.c input/bytes.c input/compression.c input/decoder.c input/encoding.c input/file_name.c
  input/signature.c input/snappy.c input/source.c input/spool.c
  listing/input_list.c listing/inputs.c listing/unpack.c
  pipeline/accept.c pipeline/backlog.c pipeline/buffered_sink.c pipeline/clash_lines.c pipeline/date_orders.c
  pipeline/db_sink.c pipeline/rehearsal.c pipeline/rewriting.c
  pipeline/importer.c pipeline/open_table.c pipeline/parallel_parser.c pipeline/plan.c pipeline/reading.c
  pipeline/rejects.c pipeline/sink.c pipeline/summary_sink.c pipeline/thread_pool.c pipeline/worker.c
  run/job.c run/profile.c run/report.c run/settings.c
  schema/describe.c schema/sentinels.c schema/spell_out.c)
target_link_libraries(tsdb_import PUBLIC tsdb_text PkgConfig::XXHASH
  PRIVATE Threads::Threads ZLIB::ZLIB PkgConfig::MAGIC PkgConfig::YAJL PkgConfig::ZSTD BZip2::BZip2
          PkgConfig::ARCHIVE PkgConfig::EXPAT PkgConfig::LZMA PkgConfig::UTF8PROC)
