/* The extension module tsdb._native: tsdb.h with Python's objects, and no policy. Whatever can take long is done
 * without the GIL. */
#ifndef TOOLS_PYTHON_NATIVE_H
#define TOOLS_PYTHON_NATIVE_H

#include <Python.h>

#include "tools/output/arrow/dictionary.h"

#include <pthread.h>
#include <stdlib.h>
#include <tsdb.h>
#include <unistd.h>

#define WITHOUT_GIL(statement)                                                                                         \
    do {                                                                                                               \
        PyThreadState *saved = PyEval_SaveThread();                                                                    \
        statement;                                                                                                     \
        PyEval_RestoreThread(saved);                                                                                   \
    } while (0)

/* An open database. It stays open while any call or cursor uses it, so that closing is safe from any thread. */
struct handle {
    tsdb_db *db;
    size_t users;   /* with its capsule; under the GIL */
    size_t holders; /* the users other than the capsule, which share one hold on the names */
    uint64_t period;
    pid_t opener; /* a child of that process may only forget it */
    bool is_read_only;
    tsdb_device device;
    char *path; /* absolute, so that an import can leave out the database's files from any working directory */
    struct dictionary_cache cache;

    pthread_mutex_t lock; /* over the next, since the library logs from any thread */
    struct buffer warnings;
};

/* NULL, with an exception, if it is closed. */
struct handle *handle_take(PyObject *capsule);

/* Raises what the library has logged as warnings, and then a failure as an exception. Returns whether there is none. */
bool handle_report(struct handle *handle, tsdb_status status);

/* The last user closes it. NULL is allowed. */
void handle_release(struct handle *handle);

/* Raises a failure's exception, or with TSDB_OK a warning. Returns whether there is no exception. */
bool message_deliver(tsdb_status status, const char *message);

/* Raises the exception for a failure, unless one is already set. Returns whether there is none. */
bool status_check(tsdb_status status);

/* Points to the UTF-8 of each str in a tuple, for as long as the tuple lives. NULL, with an exception, on failure. */
const char **texts_borrow(PyObject *tuple, size_t *count);

/* The same for a tuple of labels' names and values, in turn. */
tsdb_label *labels_borrow(PyObject *tuple, size_t *count);

/* Lets Ctrl-C end a query or an import. It is a selection's progress context. */
struct interruption {
    double next_check;
};
bool interruption_check(void *context, double done);

/* Takes over the cursor, the use of the handle, which may be NULL, and the interruption, which is on the heap. */
PyObject *cursor_wrap(tsdb_cursor *cursor, struct handle *handle, struct interruption *interruption);

/* _native.pyi gives the arguments of these. */
PyObject *native_open(PyObject *module, PyObject *arguments);
PyObject *native_close(PyObject *module, PyObject *capsule);
PyObject *native_commit(PyObject *module, PyObject *capsule);
PyObject *native_rollback(PyObject *module, PyObject *capsule);
PyObject *native_hold(PyObject *module, PyObject *capsule);
PyObject *native_stats(PyObject *module, PyObject *capsule);
PyObject *native_tag(PyObject *module, PyObject *arguments);
PyObject *native_intern(PyObject *module, PyObject *arguments);
PyObject *native_find(PyObject *module, PyObject *arguments);
PyObject *native_append(PyObject *module, PyObject *arguments);
PyObject *native_import_files(PyObject *module, PyObject *arguments);
PyObject *native_import_options(PyObject *module, PyObject *nothing);
PyObject *native_check(PyObject *module, PyObject *tuple);
PyObject *native_start(PyObject *module, PyObject *arguments);
PyObject *native_rename(PyObject *module, PyObject *arguments);
PyObject *native_partial(PyObject *module, PyObject *arguments);
PyObject *native_merge(PyObject *module, PyObject *parts);
PyObject *native_answer(PyObject *module, PyObject *partial);
PyObject *native_promql_answer(PyObject *module, PyObject *arguments);
PyObject *native_take(PyObject *module, PyObject *arguments);
PyObject *native_outside(PyObject *module, PyObject *capsule);
PyObject *native_parse_time(PyObject *module, PyObject *arguments);
PyObject *native_localize(PyObject *module, PyObject *arguments);

#endif
