/* Runs the importer on an open database, and gives its report as tuples. */
#include "tools/python/native/native.h"

#include "tools/import/run/job.h"

struct import {
    struct import_job job;
    struct handle *handle;
    struct interruption interruption;
    bool has_raised;     /* an exception is waiting, so the import is to end */
    struct buffer lines; /* of the report, each followed by a NUL */
    PyObject *files;
};

static tsdb_status database_get(void *context, tsdb_db **db)
{
    *db = ((struct import *)context)->handle->db;
    return TSDB_OK;
}

static void line_keep(void *context, bool is_complaint, const char *line)
{
    (void)is_complaint;
    buffer_add(&((struct import *)context)->lines, line, strlen(line) + 1);
}

static bool import_watch(void *context, uint64_t bytes, uint64_t points)
{
    struct import *import = context;

    (void)bytes, (void)points;
    import->has_raised = import->has_raised || !interruption_check(&import->interruption, 0);
    return !import->has_raised;
}

static PyObject *bytes_of(const struct buffer *buffer)
{
    return buffer->failed ? PyErr_NoMemory() : PyBytes_FromStringAndSize(buffer->bytes, (Py_ssize_t)buffer->length);
}

/* Takes the item over. It is NULL after an exception. */
static bool list_add(PyObject *list, PyObject *item)
{
    bool added = item && PyList_Append(list, item) == 0;

    Py_XDECREF(item);
    return added;
}

static PyObject *series_list(const struct summary_sink *summary)
{
    PyObject *list = PyList_New(0);

    for (uint32_t number = 0; list && summary && number < summary->series.count; number++) {
        const char *tag = NULL, *metric = NULL;
        struct series_summary extent = summary_sink_at(summary, number, &tag, &metric);

        if (!list_add(list, Py_BuildValue("ssKLL", tag, metric, (unsigned long long)extent.count,
                                          (long long)extent.first, (long long)extent.last)))
            Py_CLEAR(list);
    }
    return list;
}

/* As _native.File. What a file that failed had counted so far would only mislead. */
static PyObject *file_tuple(const struct input *input, const struct outcome *outcome,
                            const struct summary_sink *summary)
{
    const struct outcome none = {0}, *kept = outcome->status == IMPORT_OK && !outcome->is_prose ? outcome : &none;
    const char *status = outcome->is_prose                  ? "passed over"
                         : outcome->status == IMPORT_OK     ? "ok"
                         : outcome->status == IMPORT_CLASH  ? "clash"
                         : outcome->status == IMPORT_FAILED ? "failed"
                                                            : "refused";

    return Py_BuildValue(
        "ysN(KKKKKK)NNNN", input_name(input), status, bytes_of(outcome->is_prose ? &none.failure : &outcome->failure),
        (unsigned long long)kept->points, (unsigned long long)kept->cells.missing,
        (unsigned long long)kept->cells.ignored, (unsigned long long)kept->rejected, (unsigned long long)kept->replaced,
        (unsigned long long)kept->expired, bytes_of(&kept->description), bytes_of(&kept->warnings),
        bytes_of(&kept->columns), series_list(summary));
}

static void file_keep(void *context, const struct input *input, struct outcome *outcome,
                      const struct summary_sink *summary)
{
    struct import *import = context;

    if (import->has_raised)
        return;
    PyGILState_STATE state = PyGILState_Ensure();
    import->has_raised = !list_add(import->files, file_tuple(input, outcome, summary));
    PyGILState_Release(state);
}

/* Raises an exception unless the status is IMPORT_OK. */
static bool problem_check(import_status status, const struct problem *problem)
{
    return status == IMPORT_OK || message_deliver(status == IMPORT_BAD_OPTION ? TSDB_INVALID : TSDB_IO, problem->text);
}

static bool options_apply(struct import_settings *settings, PyObject *options)
{
    struct problem problem;

    for (Py_ssize_t i = 0; i < PyTuple_Size(options); i++) {
        PyObject *value = NULL;
        const char *name = NULL, *text = NULL;

        if (!PyArg_Parse(PyTuple_GetItem(options, i), "(sO)", &name, &value) ||
            (value != Py_None && !PyArg_Parse(value, "y", &text)) ||
            !problem_check(import_settings_apply(settings, name, text, &problem), &problem))
            return false;
    }
    return true;
}

static bool import_prepare(struct import *import, PyObject *path_tuple)
{
    struct buffer paths = {0};
    struct problem problem;
    import_status status = IMPORT_OK;
    const char *path = NULL;

    if (import->handle->is_read_only && !import->job.settings.is_dry_run)
        return message_deliver(TSDB_READ_ONLY, "the database is open for reading only");
    for (Py_ssize_t i = 0; i < PyTuple_Size(path_tuple) && PyArg_Parse(PyTuple_GetItem(path_tuple, i), "y", &path); i++)
        buffer_add(&paths, (const void *)&path, sizeof path);
    if (paths.failed)
        PyErr_NoMemory();
    if (!PyErr_Occurred())
        WITHOUT_GIL(status = import_job_prepare(&import->job, (const char *const *)(const void *)paths.bytes,
                                                paths.length / sizeof path, import->handle->path, &problem));
    buffer_free(&paths);
    return !PyErr_Occurred() && problem_check(status, &problem);
}

/* As the result of _native.import_files. */
static PyObject *import_run(struct import *import)
{
    tsdb_options options = {
        .size = sizeof options, .device = import->handle->device, .threads = import->job.settings.threads};
    tsdb_snappy *snappy = NULL;
    bool is_whole = false;

    if (!status_check(tsdb_snappy_open(&options, &snappy)))
        return NULL;
    WITHOUT_GIL(is_whole = import_job_run(&import->job, snappy); tsdb_snappy_close(snappy));
    if (!handle_report(import->handle, TSDB_OK))
        return NULL;
    return Py_BuildValue("NKON", PyBool_FromLong(is_whole),
                         (unsigned long long)import_report_stored(&import->job.report), import->files,
                         bytes_of(&import->lines));
}

PyObject *native_import_files(PyObject *module, PyObject *arguments)
{
    struct import import = {.job = {&import, database_get, line_keep, import_watch, .file = file_keep}};
    PyObject *capsule = NULL, *paths = NULL, *options = NULL, *result = NULL;

    (void)module;
    if (PyArg_ParseTuple(arguments, "OO!O!", &capsule, &PyTuple_Type, &paths, &PyTuple_Type, &options) &&
        options_apply(&import.job.settings, options) && (import.files = PyList_New(0)) &&
        (import.handle = handle_take(capsule)) && import_prepare(&import, paths))
        result = import_run(&import);
    import_job_free(&import.job);
    buffer_free(&import.lines);
    Py_XDECREF(import.files);
    handle_release(import.handle);
    return result;
}

PyObject *native_import_options(PyObject *module, PyObject *nothing)
{
    PyObject *list = PyList_New(0);

    (void)module, (void)nothing;
    for (const struct import_option *option = import_option_table; list && option->name; option++)
        if (!list_add(list, Py_BuildValue("szN", option->name, option->value, PyBool_FromLong(option->is_repeatable))))
            Py_CLEAR(list);
    return list;
}
