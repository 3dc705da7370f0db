/* Hands Python's options to request/, starts the query or the rename, and makes and merges partial results. */
#include "tools/python/native/native.h"

#include "tools/import/clash.h"
#include "tools/request/request.h"
#include "tools/text/clock.h"

/* Taking the GIL may wait for another thread, so it is done seldom, and only on the thread that handles signals. */
#define CHECK_SECONDS 0.1

/* A Request of _request.py, as request/ has read it. It points into that tuple, and into itself. */
struct parsed_request {
    struct arguments arguments;
    struct request request;
};

bool interruption_check(void *context, double done)
{
    struct interruption *interruption = context;
    double now = clock_seconds();
    bool is_due = interruption->next_check != 0 && now >= interruption->next_check, goes_on = true;

    (void)done;
    if (is_due && gettid() == getpid()) {
        PyGILState_STATE state = PyGILState_Ensure();
        goes_on = PyErr_CheckSignals() == 0;
        PyGILState_Release(state);
    }
    if (is_due || interruption->next_check == 0)
        interruption->next_check = now + CHECK_SECONDS;
    return goes_on;
}

static void error_raise(void *context, enum message_kind kind, const char *line)
{
    struct buffer text = {0};

    (void)context, (void)kind;
    keywords_respell(line, &text);
    if (text.failed || strcmp(buffer_text(&text), "out of memory") == 0)
        PyErr_NoMemory();
    else
        message_deliver(TSDB_INVALID, buffer_text(&text));
    buffer_free(&text);
}

static bool options_add(struct arguments *arguments, PyObject *options, const struct channel *channel)
{
    for (Py_ssize_t i = 0; !PyErr_Occurred() && i < PyTuple_Size(options); i++) {
        const char *name = NULL, *value = NULL;

        if (!PyArg_Parse(PyTuple_GetItem(options, i), "(ss)", &name, &value))
            break;
        enum option option = option_named(name);
        if (option == OPTION_COUNT)
            PyErr_Format(PyExc_TypeError, "unknown option '%s'", name);
        else
            words_add(&arguments->options[option], value, channel);
    }
    return !PyErr_Occurred();
}

/* Free its arguments even if this fails. */
static bool request_parse(struct parsed_request *parsed, PyObject *tuple, struct interruption *interruption)
{
    const struct channel channel = {.progress = interruption_check, .message = error_raise, .context = interruption};
    struct words *tags = &parsed->arguments.options[OPTION_TAG], *metrics = &parsed->arguments.options[OPTION_METRIC];
    PyObject *tag_tuple = NULL, *metric_tuple = NULL, *options = NULL;
    const char *operand = NULL;
    int kind = 0, globs = 0, integers = 0;

    if (!PyArg_ParseTuple(tuple, "iO!O!O!ppz", &kind, &PyTuple_Type, &tag_tuple, &PyTuple_Type, &metric_tuple,
                          &PyTuple_Type, &options, &globs, &integers, &operand))
        return false;
    tags->items = texts_borrow(tag_tuple, &tags->count);
    metrics->items = tags->items ? texts_borrow(metric_tuple, &metrics->count) : NULL;
    if (!options_add(&parsed->arguments, options, &channel) ||
        request_read(&parsed->request, (enum request_kind)kind, operand, &parsed->arguments,
                     (struct time_reference){.unit = UNIT_NS}, &channel) != TOOL_OK)
        return false;
    parsed->request.selection.points.flags = globs ? TSDB_SELECT_GLOBS : 0;
    return true;
}

PyObject *native_check(PyObject *module, PyObject *tuple)
{
    struct parsed_request parsed = {0};
    bool is_valid = request_parse(&parsed, tuple, NULL);

    (void)module;
    arguments_free(&parsed.arguments);
    return is_valid ? Py_NewRef(Py_None) : NULL;
}

PyObject *native_start(PyObject *module, PyObject *arguments)
{
    PyObject *capsule = NULL, *tuple = NULL;
    struct interruption *interruption = calloc(1, sizeof *interruption);
    struct parsed_request parsed = {0};
    struct handle *handle = NULL;
    tsdb_cursor *cursor = NULL;
    tsdb_status status = TSDB_OK;

    (void)module;
    if (!interruption)
        return PyErr_NoMemory();
    if (PyArg_ParseTuple(arguments, "OO!", &capsule, &PyTuple_Type, &tuple) &&
        request_parse(&parsed, tuple, interruption) && (handle = handle_take(capsule)))
        WITHOUT_GIL(status = request_start(&parsed.request, handle->db, NULL, &cursor));
    arguments_free(&parsed.arguments);
    handle_report(handle, status);
    return cursor_wrap(cursor, handle, interruption);
}

/* The library calls it without the GIL. */
static void renamed_keep(void *list, const tsdb_renamed *series)
{
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *item = PyErr_Occurred() ? NULL
                                      : Py_BuildValue("ssssK", series->tag, series->metric, series->new_tag,
                                                      series->new_metric, (unsigned long long)series->points);

    if (item)
        (void)PyList_Append(list, item);
    Py_XDECREF(item);
    PyGILState_Release(state);
}

PyObject *native_rename(PyObject *module, PyObject *arguments)
{
    PyObject *capsule = NULL, *tuple = NULL, *texts = NULL, *list = PyList_New(0);
    tsdb_renaming renaming = {.size = sizeof renaming, .renamed = renamed_keep, .context = list};
    tsdb_clashes clashes = {.size = sizeof clashes};
    struct interruption interruption = {0};
    struct parsed_request parsed = {0};
    struct handle *handle = NULL;
    tsdb_status status = TSDB_OK;
    unsigned flags = 0;

    (void)module;
    if (list &&
        PyArg_ParseTuple(arguments, "OO!zzO!I", &capsule, &PyTuple_Type, &tuple, &renaming.tag, &renaming.metric,
                         &PyTuple_Type, &texts, &flags) &&
        (renaming.labels = labels_borrow(texts, &renaming.label_count)) &&
        request_parse(&parsed, tuple, &interruption) && (handle = handle_take(capsule))) {
        renaming.flags = flags;
        WITHOUT_GIL(status = tsdb_rename(handle->db, &parsed.request.selection.points, &renaming, &clashes));
    }
    if (status == TSDB_CLASH) {
        struct problem problem;
        clash_describe_rename(handle->db, &clashes, &problem);
        message_deliver(status, problem.text);
    }
    if (!handle_report(handle, status))
        Py_CLEAR(list);
    handle_release(handle);
    arguments_free(&parsed.arguments);
    free((void *)renaming.labels);
    return list;
}

static PyObject *partial_hand_over(tsdb_partial *partial)
{
    PyObject *bytes = PyErr_Occurred() ? NULL : PyBytes_FromStringAndSize(partial->data, (Py_ssize_t)partial->bytes);

    tsdb_partial_free(partial);
    return bytes;
}

static bool partial_borrow(PyObject *bytes, tsdb_partial *partial)
{
    char *start = NULL;
    Py_ssize_t size = 0;
    bool is_bytes = PyBytes_AsStringAndSize(bytes, &start, &size) == 0;

    *partial = (tsdb_partial){start, (size_t)size};
    return is_bytes;
}

PyObject *native_partial(PyObject *module, PyObject *arguments)
{
    PyObject *capsule = NULL, *tuple = NULL, *given = NULL;
    struct interruption interruption = {0};
    struct parsed_request parsed = {0};
    struct handle *handle = NULL;
    tsdb_partial survey = {0}, partial = {0};
    tsdb_status status = TSDB_OK;

    (void)module;
    if (PyArg_ParseTuple(arguments, "OO!O", &capsule, &PyTuple_Type, &tuple, &given) &&
        (given == Py_None || partial_borrow(given, &survey)) && request_parse(&parsed, tuple, &interruption) &&
        (handle = handle_take(capsule)))
        WITHOUT_GIL(status = request_partial(&parsed.request, handle->db, survey.data ? &survey : NULL, &partial));
    arguments_free(&parsed.arguments);
    handle_report(handle, status);
    handle_release(handle);
    return partial_hand_over(&partial);
}

/* NULL, with an exception, on failure. */
static tsdb_partial *partials_borrow(PyObject *parts, size_t *count)
{
    Py_ssize_t size = PyTuple_Size(parts);
    tsdb_partial *borrowed = size >= 0 ? calloc((size_t)size + 1, sizeof *borrowed) : NULL;

    if (size >= 0 && !borrowed)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; borrowed && i < size; i++)
        if (!partial_borrow(PyTuple_GetItem(parts, i), &borrowed[i])) {
            free(borrowed);
            return NULL;
        }
    *count = (size_t)size;
    return borrowed;
}

PyObject *native_merge(PyObject *module, PyObject *parts)
{
    size_t count = 0;
    tsdb_partial *borrowed = partials_borrow(parts, &count), merged = {0};
    tsdb_status status = TSDB_OK;

    (void)module;
    if (borrowed)
        WITHOUT_GIL(status = tsdb_partial_merge(borrowed, count, &merged));
    free(borrowed);
    status_check(status);
    return partial_hand_over(&merged);
}

PyObject *native_promql_answer(PyObject *module, PyObject *arguments)
{
    PyObject *tuple = NULL, *parts = NULL;
    struct interruption *interruption = calloc(1, sizeof *interruption);
    struct parsed_request parsed = {0};
    tsdb_partial *borrowed = NULL;
    tsdb_cursor *cursor = NULL;
    tsdb_status status = TSDB_OK;
    size_t count = 0;

    (void)module;
    if (!interruption)
        return PyErr_NoMemory();
    if (PyArg_ParseTuple(arguments, "O!O!", &PyTuple_Type, &tuple, &PyTuple_Type, &parts) &&
        request_parse(&parsed, tuple, interruption) && (borrowed = partials_borrow(parts, &count)))
        WITHOUT_GIL(status = tsdb_promql_answer(&parsed.request.promql, borrowed, count, NULL, &cursor));
    free(borrowed);
    arguments_free(&parsed.arguments);
    status_check(status);
    return cursor_wrap(cursor, NULL, interruption);
}

PyObject *native_answer(PyObject *module, PyObject *partial)
{
    tsdb_partial borrowed;
    tsdb_cursor *cursor = NULL;
    tsdb_status status = TSDB_OK;

    (void)module;
    if (partial_borrow(partial, &borrowed))
        WITHOUT_GIL(status = tsdb_partial_answer(&borrowed, &cursor));
    status_check(status);
    return cursor_wrap(cursor, NULL, NULL);
}
