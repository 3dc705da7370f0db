/* The signatures of archives, and of the files that people mistake for text or that hold some. */
#include "tools/import/input/signature.h"

#define TAR_SIGNATURE_OFFSET 257

static const struct {
    const char *signature;
    const char *advice;
} unreadable[] = {
    {"\xd0\xcf\x11\xe0", "an .xls workbook, a workbook with a password, or another Office document; save it as .xlsx "
                         "with no password, or as CSV"},
    {"\x04\x22\x4d\x18", "compressed with LZ4; pipe it in through lz4 -dc"},
    {"7z\xbc\xaf", "a 7-Zip archive; extract the files"},
    {"Rar!\x1a", "a RAR archive; extract the files"},
    {"PAR1\x15",
     "a Parquet file; convert it with duckdb -c \"COPY (FROM 'a.parquet') TO 'a.csv'\", or store it from Python "
     "with db.append(pandas.read_parquet(path), tag=name)"},
    {"%PDF", "a PDF document; export the data as CSV"},
};

bool signature_is_zip(struct slice start)
{
    return slice_starts_with(start, "PK\x03\x04") || slice_starts_with(start, "PK\x05\x06");
}

/* POSIX puts a NUL after the word, and GNU two spaces and a NUL. */
bool signature_is_tar(struct slice start)
{
    static const char posix[] = "ustar", gnu[] = "ustar  ";

    return start.length >= TAR_SIGNATURE_OFFSET + sizeof gnu &&
           (memcmp(start.bytes + TAR_SIGNATURE_OFFSET, posix, sizeof posix) == 0 ||
            memcmp(start.bytes + TAR_SIGNATURE_OFFSET, gnu, sizeof gnu) == 0);
}

import_status signature_check_text(struct slice start, struct problem *problem)
{
    if (signature_is_zip(start) || signature_is_tar(start))
        return PROBLEM(problem, IMPORT_BAD_FILE, "this is %s; give it to import as the only input",
                       signature_is_zip(start) ? "a zip archive or an .xlsx workbook" : "a tar archive");
    for (size_t i = 0; i < sizeof unreadable / sizeof *unreadable; i++)
        if (slice_starts_with(start, unreadable[i].signature))
            return PROBLEM(problem, IMPORT_BAD_FILE, "this is %s", unreadable[i].advice);
    return IMPORT_OK;
}
