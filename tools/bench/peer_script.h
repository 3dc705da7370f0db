/* The Python scripts that run optional peers. They lie beside the program, as tsdb-bench-PEER.py. */
#ifndef TOOLS_BENCH_PEER_SCRIPT_H
#define TOOLS_BENCH_PEER_SCRIPT_H

#include <stdbool.h>
#include <stdio.h>

/* Runs a peer's script with arguments up to a NULL, and rewinds its output. Returns false if the script, python3 or the
 * peer's package is missing, and dies if the script fails. */
bool script_run(const char *peer, const char *const *arguments, int input, FILE *output);

#endif
