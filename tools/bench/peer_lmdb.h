/* The peer of W2: plain LMDB, with a key (series, time) for each point and a durable transaction for each scrape. */
#ifndef TOOLS_BENCH_PEER_LMDB_H
#define TOOLS_BENCH_PEER_LMDB_H

#include <stddef.h>
#include <stdint.h>

struct lmdb_run {
    size_t scrapes;
    double seconds;
};

/* Stores a fleet in the scratch folder until it ends or `allowance` seconds are spent, and checks every point. */
struct lmdb_run lmdb_collect(uint32_t hosts, size_t scrapes, double allowance);

#endif
