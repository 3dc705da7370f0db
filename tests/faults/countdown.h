/* Decides which call fails. The linker sends the library's calls through wrappers, and those ask here. */
#ifndef TESTS_FAULTS_COUNTDOWN_H
#define TESTS_FAULTS_COUNTDOWN_H

#include <stdbool.h>
#include <stdint.h>

enum call_kind { CALL_NONE, CALL_ALLOCATION, CALL_THREAD, CALL_FILE, CALL_CUDA };

/* What may befall a call on a file, besides an errno. */
enum { EFFECT_SHORT_WRITE = -1, EFFECT_KILL = -2 };

struct fault {
    enum call_kind kind;
    int effect;
    bool lasting; /* all later calls fail too */
};

/* Fails the nth call of the fault's kind from now, counted from 1 over all threads. */
void countdown_start(struct fault fault, uint64_t nth);

/* Returns how many calls of that kind there were. */
uint64_t countdown_stop(void);

/* Counts a call, and tells whether it is to fail. */
bool countdown_strikes(enum call_kind kind, const char *call);
int countdown_effect(void);

/* The name of the first call that failed since the start, or NULL. */
const char *countdown_victim(void);

#endif
