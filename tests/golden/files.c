/* Finds and copies the golden files. */
#include "tests/golden/files.h"

#include "codec_gpu/runtime/memory.h"
#include "tests/support/harness.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

struct file file_load(const char *path)
{
    struct stat status;
    FILE *stream = fopen(path, "rb");

    assert_non_null(stream);
    assert_int_equal(fstat(fileno(stream), &status), 0);
    struct file file = {array_new((size_t)status.st_size, 1), (size_t)status.st_size};
    assert_int_equal(fread(file.bytes, file.size, 1, stream), 1);
    assert_int_equal(fclose(stream), 0);
    return file;
}

/* TSDB_GOLDEN finds the files for a build that was copied from another machine. */
struct file golden_read(const char *name)
{
    const char *folder = getenv("TSDB_GOLDEN");
    char path[PATH_MAX];

    (void)snprintf(path, sizeof path, "%s/%s", folder ? folder : GOLDEN_FOLDER, name);
    return file_load(path);
}

struct file golden_install(const char *name)
{
    struct file file = golden_read(name);

    assert_int_equal(mkdir("db", 0777), 0);
    FILE *copy = fopen("db/data.mdb", "wb");
    assert_non_null(copy);
    assert_int_equal(fwrite(file.bytes, file.size, 1, copy), 1);
    assert_int_equal(fclose(copy), 0);
    return file;
}
