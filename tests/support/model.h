/* Two writers, a load and a cursor on one database, with the oracle kept in step. Each action does one thing through
 * one of the writers, and notes what else was under way. */
#ifndef TESTS_SUPPORT_MODEL_H
#define TESTS_SUPPORT_MODEL_H

#include "tests/support/history.h"

/* What happened during what. The counters tell when a merge is under way, and when one is published. */
enum meeting {
    RIVAL_MERGES,
    COMMIT_IN_MERGE,
    DELETE_IN_MERGE,
    CLOSE_IN_MERGE,
    COMPACTION_IN_MERGE,
    COMMIT_IN_LOAD,
    DELETE_IN_LOAD,
    MERGE_IN_LOAD,
    COMMIT_IN_COMPACTION,
    DELETE_IN_COMPACTION,
    DELETE_UNDER_CURSOR,
    MERGE_UNDER_CURSOR,
    MEETINGS
};

struct model_writer {
    tsdb_db *db;
    struct oracle appended; /* and not yet committed */
    bool is_merging;
};

struct model {
    struct history history;
    struct model_writer writers[2];
    unsigned meetings[MEETINGS];

    tsdb_load *load;
    tsdb_db *load_db;
    struct oracle loaded;

    struct reader reader;   /* whose cursor stays open across actions */
    struct point *snapshot; /* what it must yield */
    size_t snapshot_count, snapshot_read;
};

void model_begin(struct model *model, unsigned seed);

/* Finishes all that is under way, checks the database, and removes it. */
void model_end(struct model *model);

typedef void model_action(struct model *model, struct model_writer *writer);

model_action model_append;
model_action model_write_bulk; /* several full chunks, which merges can keep as they are */
model_action model_commit;
model_action model_write; /* appends and commits */
model_action model_delete;
model_action model_load_append;
model_action model_load_commit;
model_action model_load_discard;
model_action model_upkeep_step;
model_action model_upkeep_finish;
model_action model_merge_start; /* commits until a step of upkeep leaves a merge unfinished */
model_action model_compact;     /* while the other writer commits and deletes */
model_action model_compact_alone;
model_action model_backup;
model_action model_reopen;
model_action model_cursor_advance; /* or opens it */
model_action model_query;
model_action model_check;

#endif
