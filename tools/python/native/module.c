/* The module's table, and its conversions of messages and names. */
#include "tools/python/native/native.h"

bool message_deliver(tsdb_status status, const char *message)
{
    /* The message may quote a path that is not UTF-8. */
    PyObject *text = PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "replace");
    PyObject *errors = text ? PyImport_ImportModule("tsdb._errors") : NULL;
    PyObject *nothing = errors ? PyObject_CallMethod(errors, "deliver", "iO", (int)status, text) : NULL;

    Py_XDECREF(nothing);
    Py_XDECREF(errors);
    Py_XDECREF(text);
    return !PyErr_Occurred();
}

bool status_check(tsdb_status status)
{
    return !PyErr_Occurred() && (status == TSDB_OK || message_deliver(status, tsdb_last_error()));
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

tsdb_label *labels_borrow(PyObject *tuple, size_t *count)
{
    const char **texts = texts_borrow(tuple, count);
    tsdb_label *labels = texts ? calloc(*count / 2 + 1, sizeof *labels) : NULL;

    *count /= 2;
    for (size_t i = 0; labels && i < *count; i++)
        labels[i] = (tsdb_label){texts[2 * i], texts[2 * i + 1]};
    if (texts && !labels)
        PyErr_NoMemory();
    free((void *)texts);
    return labels;
}

static PyObject *native_label_set(PyObject *module, PyObject *tuple)
{
    char tag[TSDB_NAME_MAX + 1];
    size_t count = 0;
    tsdb_label *labels = labels_borrow(tuple, &count);
    bool built = labels && status_check(tsdb_tag_build(labels, count, tag, sizeof tag));

    (void)module;
    free(labels);
    return built ? PyUnicode_FromString(tag) : NULL;
}

static PyObject *native_normalize(PyObject *module, PyObject *text)
{
    const char *given = NULL;
    char tag[TSDB_NAME_MAX + 1];

    (void)module;
    return PyArg_Parse(text, "s", &given) && status_check(tsdb_tag_normalize(given, tag, sizeof tag))
               ? PyUnicode_FromString(tag)
               : NULL;
}

static PyObject *native_version(PyObject *module, PyObject *nothing)
{
    (void)module, (void)nothing;
    return Py_BuildValue("ss", tsdb_version(), tsdb_backends());
}

static PyMethodDef methods[] = {
    {"answer", native_answer, METH_O, NULL},
    {"append", native_append, METH_VARARGS, NULL},
    {"check", native_check, METH_O, NULL},
    {"close", native_close, METH_O, NULL},
    {"commit", native_commit, METH_O, NULL},
    {"find", native_find, METH_VARARGS, NULL},
    {"import_files", native_import_files, METH_VARARGS, NULL},
    {"import_options", native_import_options, METH_NOARGS, NULL},
    {"hold", native_hold, METH_O, NULL},
    {"stats", native_stats, METH_O, NULL},
    {"intern", native_intern, METH_VARARGS, NULL},
    {"label_set", native_label_set, METH_O, NULL},
    {"localize", native_localize, METH_VARARGS, NULL},
    {"merge", native_merge, METH_O, NULL},
    {"normalize", native_normalize, METH_O, NULL},
    {"open", native_open, METH_VARARGS, NULL},
    {"outside", native_outside, METH_O, NULL},
    {"parse_time", native_parse_time, METH_VARARGS, NULL},
    {"partial", native_partial, METH_VARARGS, NULL},
    {"promql_answer", native_promql_answer, METH_VARARGS, NULL},
    {"rename", native_rename, METH_VARARGS, NULL},
    {"rollback", native_rollback, METH_O, NULL},
    {"start", native_start, METH_VARARGS, NULL},
    {"tag", native_tag, METH_VARARGS, NULL},
    {"take", native_take, METH_VARARGS, NULL},
    {"version", native_version, METH_NOARGS, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tsdb._native", .m_methods = methods};

PyMODINIT_FUNC PyInit__native(void)
{
    return PyModuleDef_Init(&definition);
}
