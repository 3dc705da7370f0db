/* Opens and closes databases, and writes to them. */
#include "tools/python/native/native.h"

#define CAPSULE_NAME "tsdb.handle"

/* The most bytes of warnings that wait to be raised. A background thread may log for hours between two calls. */
#define WARNING_BYTES_MAX 65536

static void warning_keep(void *context, const char *message)
{
    struct handle *handle = context;

    pthread_mutex_lock(&handle->lock);
    if (handle->warnings.length < WARNING_BYTES_MAX)
        buffer_add(&handle->warnings, message, strlen(message) + 1);
    pthread_mutex_unlock(&handle->lock);
}

bool handle_report(struct handle *handle, tsdb_status status)
{
    if (!status_check(status) || !handle)
        return !PyErr_Occurred();
    pthread_mutex_lock(&handle->lock);
    struct buffer warnings = handle->warnings;
    handle->warnings = (struct buffer){0};
    pthread_mutex_unlock(&handle->lock);

    for (size_t at = 0; at < warnings.length && !PyErr_Occurred(); at += strlen(warnings.bytes + at) + 1)
        message_deliver(TSDB_OK, warnings.bytes + at);
    buffer_free(&warnings);
    return !PyErr_Occurred();
}

/* The capsule's context is its handle, until that is closed. */
static struct handle *handle_of(PyObject *capsule)
{
    return PyCapsule_IsValid(capsule, CAPSULE_NAME) ? PyCapsule_GetContext(capsule) : NULL;
}

struct handle *handle_take(PyObject *capsule)
{
    struct handle *handle = handle_of(capsule);

    if (!handle) {
        message_deliver(TSDB_INVALID, "the database is closed");
        return NULL;
    }
    handle->users++;
    if (handle->holders++ == 0)
        handle->period = tsdb_hold_names(handle->db);
    return handle;
}

static tsdb_status handle_drop(struct handle *handle)
{
    tsdb_status status = TSDB_OK;

    if (!handle || --handle->users > 0 || handle->opener != getpid())
        return status;
    WITHOUT_GIL(status = tsdb_close(handle->db));
    pthread_mutex_destroy(&handle->lock);
    dictionary_cache_free(&handle->cache);
    buffer_free(&handle->warnings);
    free(handle->path);
    free(handle);
    return status;
}

/* This can lose only the points of a database that nobody closed, and there is no caller to raise an error to. */
static void handle_let_go(struct handle *handle)
{
    if (handle_drop(handle) != TSDB_OK)
        PySys_FormatStderr("tsdb: appended points were lost, since a database could not be closed: %s\n",
                           tsdb_last_error());
}

void handle_release(struct handle *handle)
{
    if (handle && --handle->holders == 0)
        tsdb_release_names(handle->db, handle->period);
    handle_let_go(handle);
}

static void capsule_destroy(PyObject *capsule)
{
    handle_let_go(PyCapsule_GetContext(capsule));
}

PyObject *native_open(PyObject *module, PyObject *arguments)
{
    const char *path = NULL;
    int device = 0;
    unsigned threads = 0;
    unsigned long long memory = 0, cache = 0, flags = 0;
    tsdb_status status = TSDB_OK;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "yiIKKK", &path, &device, &threads, &memory, &cache, &flags))
        return NULL;
    struct handle *handle = calloc(1, sizeof *handle);
    if (!handle)
        return PyErr_NoMemory();
    *handle = (struct handle){.users = 1,
                              .opener = getpid(),
                              .is_read_only = flags & TSDB_OPEN_READ_ONLY,
                              .device = (tsdb_device)device,
                              .cache.lock = PTHREAD_MUTEX_INITIALIZER,
                              .lock = PTHREAD_MUTEX_INITIALIZER};

    tsdb_options options = {sizeof options,      (tsdb_device)device,   threads,       memory, cache,
                            .log = warning_keep, .log_context = handle, .flags = flags};
    WITHOUT_GIL(status = tsdb_open(path, &options, &handle->db));
    if (status == TSDB_OK && !(handle->path = realpath(path, NULL)))
        PyErr_SetFromErrnoWithFilename(PyExc_OSError, path);
    PyObject *capsule = handle_report(handle, status) ? PyCapsule_New(handle, CAPSULE_NAME, capsule_destroy) : NULL;
    if (capsule)
        PyCapsule_SetContext(capsule, handle);
    else
        handle_let_go(handle);
    return capsule;
}

/* It refuses new calls first, so that no append comes after its commit, and takes them again if that fails. */
PyObject *native_close(PyObject *module, PyObject *capsule)
{
    struct handle *handle = handle_of(capsule);
    tsdb_status status = TSDB_OK;

    (void)module;
    if (!handle)
        return Py_NewRef(Py_None);
    PyCapsule_SetContext(capsule, NULL);
    if (handle->opener == getpid()) {
        if (!handle->is_read_only)
            WITHOUT_GIL(status = tsdb_commit(handle->db));
        handle_report(handle, status);
    }
    if (status != TSDB_OK) {
        PyCapsule_SetContext(capsule, handle);
        return NULL;
    }
    return status_check(handle_drop(handle)) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *call_end(struct handle *handle, tsdb_status status)
{
    bool succeeded = handle_report(handle, status);

    handle_release(handle);
    return succeeded ? Py_NewRef(Py_None) : NULL;
}

PyObject *native_commit(PyObject *module, PyObject *capsule)
{
    struct handle *handle = handle_take(capsule);
    tsdb_status status = TSDB_OK;

    (void)module;
    if (handle)
        WITHOUT_GIL(status = tsdb_commit(handle->db));
    return call_end(handle, status);
}

/* A database that is closed, or is a parent process's, has nothing here to discard. */
PyObject *native_rollback(PyObject *module, PyObject *capsule)
{
    struct handle *handle = handle_of(capsule);
    tsdb_status status = TSDB_OK;

    (void)module;
    if (!handle || handle->opener != getpid())
        return Py_NewRef(Py_None);
    handle = handle_take(capsule);
    WITHOUT_GIL(status = tsdb_rollback(handle->db));
    return call_end(handle, status);
}

PyObject *native_hold(PyObject *module, PyObject *capsule)
{
    (void)module;
    return cursor_wrap(NULL, handle_take(capsule), NULL);
}

PyObject *native_stats(PyObject *module, PyObject *capsule)
{
    struct handle *handle = handle_take(capsule);
    tsdb_stats stats = {.size = sizeof stats};
    tsdb_status status = TSDB_OK;

    (void)module;
    if (handle)
        WITHOUT_GIL(status = tsdb_get_stats(handle->db, &stats));
    PyObject *counts =
        handle_report(handle, status)
            ? PyBytes_FromStringAndSize((const char *)&stats.points, sizeof stats - offsetof(tsdb_stats, points))
            : NULL;
    handle_release(handle);
    return counts;
}

PyObject *native_tag(PyObject *module, PyObject *arguments)
{
    PyObject *capsule = NULL;
    const char *name = NULL;
    unsigned id = 0;

    (void)module;
    struct handle *handle = PyArg_ParseTuple(arguments, "OI", &capsule, &id) ? handle_take(capsule) : NULL;
    tsdb_status status = handle ? tsdb_name(handle->db, TSDB_TAG, id, &name) : TSDB_OK;
    PyObject *result = status_check(status == TSDB_NOT_FOUND ? TSDB_OK : status) ? Py_BuildValue("z", name) : NULL;
    handle_release(handle);
    return result;
}

PyObject *native_intern(PyObject *module, PyObject *arguments)
{
    PyObject *capsule = NULL, *names = NULL;
    tsdb_status status = TSDB_OK;
    size_t count = 0;
    int kind = 0;

    (void)module;
    const char **texts = PyArg_ParseTuple(arguments, "OiO!", &capsule, &kind, &PyTuple_Type, &names)
                             ? texts_borrow(names, &count)
                             : NULL;
    PyObject *ids = texts ? PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(count * sizeof(uint32_t))) : NULL;
    struct handle *handle = ids ? handle_take(capsule) : NULL;
    if (handle && count > 0) {
        uint32_t *out = (uint32_t *)PyBytes_AsString(ids);
        WITHOUT_GIL(status = tsdb_intern(handle->db, (tsdb_kind)kind, texts, count, out));
    }
    if (!handle_report(handle, status))
        Py_CLEAR(ids);
    handle_release(handle);
    free((void *)texts);
    return ids;
}

static tsdb_status first_find(tsdb_db *db, tsdb_kind kind, const char *pattern, size_t *count, const char **first)
{
    uint32_t id = 0;
    tsdb_status status = tsdb_find(db, kind, pattern, &id, 1, count);

    return status == TSDB_OK && *count > 0 ? tsdb_name(db, kind, id, first) : status;
}

PyObject *native_find(PyObject *module, PyObject *arguments)
{
    PyObject *capsule = NULL;
    const char *pattern = NULL, *first = NULL;
    tsdb_status status = TSDB_OK;
    size_t count = 0;
    int kind = 0;

    (void)module;
    struct handle *handle = PyArg_ParseTuple(arguments, "Ois", &capsule, &kind, &pattern) ? handle_take(capsule) : NULL;
    if (handle)
        WITHOUT_GIL(status = first_find(handle->db, (tsdb_kind)kind, pattern, &count, &first));
    PyObject *result = handle_report(handle, status) ? Py_BuildValue("nz", (Py_ssize_t)count, first) : NULL;
    handle_release(handle);
    return result;
}

PyObject *native_append(PyObject *module, PyObject *arguments)
{
    PyObject *capsule = NULL;
    Py_buffer tags, metrics, times, values, integers;
    tsdb_status status = TSDB_OK;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "Oy*y*y*y*z*", &capsule, &tags, &metrics, &times, &values, &integers))
        return NULL;

    tsdb_records records = {
        sizeof records, (size_t)values.len / sizeof(double), tags.buf, metrics.buf, times.buf, values.buf,
        integers.buf};
    struct handle *handle = handle_take(capsule);
    if (handle &&
        (times.len != values.len || tags.len != metrics.len || (size_t)tags.len != records.count * sizeof(uint32_t) ||
         (integers.buf && (size_t)integers.len != records.count * sizeof(tsdb_integer))))
        PyErr_SetString(PyExc_ValueError, "the arrays differ in length");
    else if (handle)
        WITHOUT_GIL(status = tsdb_append_records(handle->db, &records));
    /* Another thread has closed the database meanwhile, and its commit may have come too soon for these. */
    if (handle && status == TSDB_OK && !handle_of(capsule))
        WITHOUT_GIL(status = tsdb_commit(handle->db));
    PyBuffer_Release(&tags);
    PyBuffer_Release(&metrics);
    PyBuffer_Release(&times);
    PyBuffer_Release(&values);
    PyBuffer_Release(&integers);
    return call_end(handle, status);
}
