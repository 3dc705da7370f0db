/* The memory that a handle's queries share while they work. One that finds too little of it waits for the others. */
#ifndef ENGINE_CORE_MEMORY_BUDGET_H
#define ENGINE_CORE_MEMORY_BUDGET_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct memory_budget {
    pthread_mutex_t lock;
    pthread_cond_t released;
    uint64_t budget, taken, taken_by_large;
};

void memory_budget_init(struct memory_budget *memory, uint64_t budget);
void memory_budget_free(struct memory_budget *memory);

/* Takes about so many bytes, and says exactly how many. Returns false, with none taken, after a short wait in vain. */
bool memory_budget_take(struct memory_budget *memory, uint64_t *bytes);
void memory_budget_release(struct memory_budget *memory, uint64_t bytes);

#endif
