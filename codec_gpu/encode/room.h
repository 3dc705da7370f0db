/* The large arrays that encoding a batch needs. Kept for the next, they spare it a page fault for every few rows. */
#ifndef CODEC_ENCODE_ROOM_H
#define CODEC_ENCODE_ROOM_H

#include <stdint.h>

#include "codec_gpu/runtime/memory.h"
#include "codec_gpu/runtime/threads.h"

typedef LIST(uint32_t) word_list;

/* Starts as zeros. Its contents mean nothing between batches. */
struct encoding_room {
    word_list words; /* of the coded batch */

    /* For the CPU alone: the sorted rows, and what each thread has coded. */
    LIST(int64_t) times;
    LIST(uint64_t) values;
    word_list outputs[MAX_THREADS];
};

void encoding_room_free(struct encoding_room *room);
void encoding_room_free_cpu(struct encoding_room *room);

#endif
