/* A file that is written, perhaps compressed, under another name, and takes its own only when it is whole. */
#ifndef TOOLS_CLI_OUTFILE_H
#define TOOLS_CLI_OUTFILE_H

#include "tools/cli/report.h"
#include "tools/text/slice.h"

enum packing { PACKING_NONE, PACKING_GZIP, PACKING_ZSTD };

struct outfile;

/* Defers signals: once one has come, writes fail. Close the file even if this fails. */
cli_status outfile_open(const char *path, enum packing packing, struct outfile **file);

/* At most 4 GiB at a time. */
cli_status outfile_write(struct outfile *file, struct slice bytes);

/* If `status`, the outcome of the work so far, is CLI_OK, the file replaces any of its name, durably. Else it vanishes.
 */
cli_status outfile_close(struct outfile *file, cli_status status);

#endif
