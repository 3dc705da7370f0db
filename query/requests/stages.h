/* Lets a read that may stop early begin with the chunks that hold its first rows. */
#ifndef QUERY_REQUESTS_STAGES_H
#define QUERY_REQUESTS_STAGES_H

#include "query/windows.h"

/* Fills an empty list, over a scope that has chunks, with windows that reach into ever more of them. It reads none. */
tsdb_status stages_cut(struct windows *stages);

#endif
