/* Hands a cursor's rows to Python as memory that Arrow takes without a copy. */
#include "tools/python/native/native.h"

#include "tools/output/arrow/columns.h"

#define CURSOR_NAME "tsdb.cursor"
#define MEMORY_NAME "tsdb.memory"

struct reading {
    struct arrow_reader reader;
    struct handle *handle;
    struct interruption *interruption;
    bool is_busy; /* on some thread; under the GIL */
};

static void reading_clear(struct reading *reading)
{
    WITHOUT_GIL(tsdb_cursor_close(reading->reader.cursor));
    handle_release(reading->handle);
    free(reading->interruption);
}

static void cursor_destroy(PyObject *capsule)
{
    struct reading *reading = PyCapsule_GetPointer(capsule, CURSOR_NAME);

    reading_clear(reading);
    free(reading);
}

PyObject *cursor_wrap(tsdb_cursor *cursor, struct handle *handle, struct interruption *interruption)
{
    struct reading given = {{.db = handle ? handle->db : NULL,
                             .cache = handle ? &handle->cache : NULL,
                             .cursor = cursor},
                            handle,
                            interruption,
                            false},
                   *reading = PyErr_Occurred() ? NULL : malloc(sizeof *reading);
    PyObject *capsule = reading ? PyCapsule_New(reading, CURSOR_NAME, cursor_destroy) : NULL;

    if (capsule) {
        *reading = given;
        return capsule;
    }
    reading_clear(&given);
    free(reading);
    return PyErr_Occurred() ? NULL : PyErr_NoMemory();
}

static void memory_destroy(PyObject *capsule)
{
    free(PyCapsule_GetPointer(capsule, MEMORY_NAME));
}

/* Gives the address, the size and the owner, or None for no bytes. */
static PyObject *memory_hand_over(struct buffer *buffer)
{
    struct buffer taken = *buffer;
    PyObject *owner = taken.length > 0 ? PyCapsule_New(taken.bytes, MEMORY_NAME, memory_destroy) : NULL;

    if (!owner)
        return taken.length > 0 ? NULL : Py_NewRef(Py_None);
    *buffer = (struct buffer){0};
    return Py_BuildValue("KnN", (unsigned long long)(uintptr_t)taken.bytes, (Py_ssize_t)taken.length, owner);
}

static PyObject *columns_hand_over(const tsdb_cursor *cursor, struct arrow_column *columns)
{
    PyObject *list = PyList_New((Py_ssize_t)tsdb_column_count(cursor));

    for (size_t i = 0; list && i < tsdb_column_count(cursor); i++) {
        const tsdb_column *shown = tsdb_column_at(cursor, i);
        struct arrow_column *column = &columns[i];
        PyObject *item =
            Py_BuildValue("siNNNINN", shown->name, (int)shown->type, memory_hand_over(&column->validity),
                          memory_hand_over(&column->data), memory_hand_over(&column->large), column->names.count,
                          memory_hand_over(&column->names.offsets), memory_hand_over(&column->names.text));
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item) != 0)
            Py_CLEAR(list);
    }
    return list;
}

PyObject *native_take(PyObject *module, PyObject *arguments)
{
    PyObject *capsule = NULL, *result = NULL;
    Py_ssize_t most = 0;
    int wants_large = 0;
    tsdb_status status = TSDB_OK;
    size_t rows = 0;
    bool fits = false;

    (void)module;
    struct reading *reading = PyArg_ParseTuple(arguments, "Onp", &capsule, &most, &wants_large)
                                  ? PyCapsule_GetPointer(capsule, CURSOR_NAME)
                                  : NULL;
    if (!reading || reading->is_busy)
        return reading ? PyErr_Format(PyExc_ValueError, "another thread is reading this result") : NULL;

    size_t count = tsdb_column_count(reading->reader.cursor);
    struct arrow_column *columns = calloc(count + 1, sizeof *columns);
    reading->is_busy = true;
    reading->reader.wants_large = wants_large;
    if (columns)
        WITHOUT_GIL(status = arrow_read(&reading->reader, (size_t)most, columns, &rows, &fits));
    reading->is_busy = false;
    if (handle_report(reading->handle, status))
        result = fits ? Py_BuildValue("nN", (Py_ssize_t)rows, columns_hand_over(reading->reader.cursor, columns))
                      : PyErr_Format(PyExc_MemoryError,
                                     "the result does not fit in memory; narrow it, or take it in batches");
    for (size_t i = 0; columns && i < count; i++)
        arrow_column_free(&columns[i]);
    free(columns);
    return result;
}

PyObject *native_outside(PyObject *module, PyObject *capsule)
{
    const struct reading *reading = PyCapsule_GetPointer(capsule, CURSOR_NAME);
    uint64_t below = 0, above = 0, not_numbers = 0;

    (void)module;
    if (!reading)
        return NULL;
    tsdb_histogram_outside(reading->reader.cursor, &below, &above, &not_numbers);
    return Py_BuildValue("KKK", (unsigned long long)below, (unsigned long long)above, (unsigned long long)not_numbers);
}
