/* The database of a benchmark. One exists at a time, and it is removed when it is closed or the program ends. */
#ifndef TOOLS_BENCH_SCRATCH_H
#define TOOLS_BENCH_SCRATCH_H

#include <tsdb.h>

/* The query rows load their data with enough memory that no batch spills. */
#define LOAD_MEMORY_BYTES (UINT64_C(3) << 30)

/* Both open a new, empty database. The second is on the settings' device, with that memory and no upkeep. */
tsdb_db *scratch_open(tsdb_device device);
tsdb_db *scratch_open_to_load(void);
tsdb_db *scratch_reopen(tsdb_db *db);
void scratch_close(tsdb_db *db);

/* A further handle on that database, to be ended with tsdb_close. Its threads are the settings' by default. */
tsdb_db *scratch_handle(tsdb_device device);
tsdb_db *scratch_handle_with(tsdb_options options);

/* Makes the scratch folder without a database, for a peer's files. */
const char *scratch_make(void);
const char *scratch_folder(void);
void scratch_remove(void);

/* Takes steps of upkeep until no more is due, and gives their seconds. */
double upkeep_finish(tsdb_db *db);

#endif
