/* The module's table, its exceptions, and what it borrows from the tools' text. */
#include "tools/python/native/native.h"

#include "tools/import/clock.h"
#include "tools/text/label_set.h"

bool status_check(tsdb_status status)
{
    if (status == TSDB_OK || PyErr_Occurred())
        return !PyErr_Occurred();

    /* The message may quote a path that is not UTF-8. */
    PyObject *message = PyUnicode_DecodeUTF8(tsdb_last_error(), (Py_ssize_t)strlen(tsdb_last_error()), "replace");
    PyObject *errors = message ? PyImport_ImportModule("tsdb._errors") : NULL;
    PyObject *error = errors ? PyObject_CallMethod(errors, "error_of", "iO", (int)status, message) : NULL;
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    Py_XDECREF(errors);
    Py_XDECREF(message);
    return false;
}

const char **texts_borrow(PyObject *tuple, size_t *count)
{
    Py_ssize_t size = PyTuple_Size(tuple);
    const char **texts = size >= 0 ? (const char **)calloc((size_t)size + 1, sizeof *texts) : NULL;

    if (size >= 0 && !texts)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; texts && i < size; i++) {
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "s", &texts[i])) {
            free((void *)texts);
            return NULL;
        }
    }
    *count = (size_t)size;
    return texts;
}

static int32_t offset_by_rules(const void *rules, int64_t seconds)
{
    return tsdb_zone_offset(rules, seconds);
}

static int64_t instant_by_rules(const void *rules, int64_t reading)
{
    int64_t earlier = 0, later = 0;

    tsdb_zone_resolve(rules, reading, &earlier, &later);
    return earlier;
}

static PyObject *native_parse_time(PyObject *module, PyObject *arguments)
{
    const char *text = NULL, *name = NULL;
    tsdb_zone *rules = NULL;
    long long now = 0;
    int64_t time = 0;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "szL", &text, &name, &now) ||
        (name && !status_check(tsdb_zone_open(name, &rules))))
        return NULL;

    const struct zone zone = {name, rules, offset_by_rules, instant_by_rules};
    enum time_reading reading = time_parse_in_zone(slice_of(text), UNIT_NONE, now, rules ? &zone : NULL, &time);
    tsdb_zone_close(rules);
    return reading == TIME_OK ? PyLong_FromLongLong(time)
                              : PyErr_Format(PyExc_ValueError, "the time '%s' %s", text, time_fault(reading));
}

static PyObject *native_label_set(PyObject *module, PyObject *names_and_values)
{
    size_t count = 0;
    const char **texts = texts_borrow(names_and_values, &count);
    struct label *labels = texts ? calloc(count / 2 + 1, sizeof *labels) : NULL;
    struct buffer tag = {0};
    PyObject *result = NULL;

    (void)module;
    for (size_t i = 0; labels && i < count / 2; i++)
        labels[i] = (struct label){slice_of(texts[2 * i]), slice_of(texts[2 * i + 1])};
    const struct label *wrong = labels ? label_set_write(&tag, labels, count / 2) : NULL;
    if (wrong)
        PyErr_Format(PyExc_ValueError, "the label '%s' has no name, or comes twice", wrong->name.bytes);
    else if (texts)
        result = labels && !tag.failed ? PyUnicode_FromString(buffer_text(&tag)) : PyErr_NoMemory();
    buffer_free(&tag);
    free(labels);
    free((void *)texts);
    return result;
}

static PyObject *native_version(PyObject *module, PyObject *nothing)
{
    (void)module, (void)nothing;
    return Py_BuildValue("ss", tsdb_version(), tsdb_backends());
}

static PyMethodDef methods[] = {
    {"answer", native_answer, METH_O, NULL},
    {"append", native_append, METH_VARARGS, NULL},
    {"close", native_close, METH_O, NULL},
    {"commit", native_commit, METH_O, NULL},
    {"find", native_find, METH_VARARGS, NULL},
    {"intern", native_intern, METH_VARARGS, NULL},
    {"label_set", native_label_set, METH_O, NULL},
    {"merge", native_merge, METH_O, NULL},
    {"open", native_open, METH_VARARGS, NULL},
    {"outside", native_outside, METH_O, NULL},
    {"parse_time", native_parse_time, METH_VARARGS, NULL},
    {"partial", native_partial, METH_VARARGS, NULL},
    {"start", native_start, METH_VARARGS, NULL},
    {"take", native_take, METH_VARARGS, NULL},
    {"version", native_version, METH_NOARGS, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tsdb._native", .m_methods = methods};

/* NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): Python looks for this name */
PyMODINIT_FUNC PyInit__native(void)
{
    return PyModuleDef_Init(&definition);
}
