/* The test harness. */
#include "tests/support/harness.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

tsdb_device test_device = TSDB_DEVICE_CPU;
static uint64_t random_state;
static char scratch[PATH_MAX];

void status_assert(int status, int expected, const char *call, const char *file, int line)
{
    if (status != expected) {
        print_error("%s gave %d, not %d: %s\n", call, status, expected, status ? tsdb_last_error() : "");
        _fail(file, line);
        abort(); /* cmocka has already left by longjmp, which the analyser cannot see */
    }
}

void assert_error_says(const char *words)
{
    if (!strstr(tsdb_last_error(), words))
        fail_msg("\"%s\" lacks \"%s\"", tsdb_last_error(), words);
}

void harness_arguments(int argc, char **argv)
{
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    if (argc > 1 && strcmp(argv[1], "gpu") == 0)
        test_device = TSDB_DEVICE_GPU;
}

int harness_device_start(void)
{
    const char *name, *required = getenv("TSDB_REQUIRE_GPU");
    bool fail = required && strcmp(required, "1") == 0;

    if (test_device != TSDB_DEVICE_GPU || tsdb_gpu_name(&name) == TSDB_OK)
        return EXIT_SUCCESS;
    printf("%s: %s\n", fail ? "FAILED" : "SKIPPED", tsdb_last_error());
    return fail ? EXIT_FAILURE : EXIT_SKIPPED;
}

void harness_start(int argc, char **argv)
{
    harness_arguments(argc, argv);
    int code = harness_device_start();
    if (code != EXIT_SUCCESS)
        exit(code);
}

unsigned test_rounds(unsigned usual)
{
    const char *percent = getenv("TSDB_TEST_PERCENT");
    return percent ? (unsigned)((usual * strtoul(percent, NULL, 10) + 99) / 100) : usual;
}

int scratch_enter(void **state)
{
    const char *parent = getenv("TMPDIR");

    (void)state;
    (void)snprintf(scratch, sizeof scratch, "%s/tsdb-test-XXXXXX", parent ? parent : "/tmp");
    random_seed(1);
    return mkdtemp(scratch) ? chdir(scratch) : -1;
}

static int entry_remove(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void tree_remove(const char *path)
{
    nftw(path, entry_remove, 8, FTW_DEPTH | FTW_PHYS);
}

int scratch_leave(void **state)
{
    (void)state;
    tree_remove(scratch);
    return chdir("/");
}

tsdb_db *db_open(tsdb_options options)
{
    tsdb_db *db;

    options.size = sizeof options;
    options.device = options.device ? options.device : test_device;
    assert_ok(tsdb_open("db", &options, &db));
    return db;
}

int child_run(int (*body)(void *), void *argument)
{
    int status = -1;
    pid_t child = fork();

    if (child == 0)
        _exit(body(argument));
    assert_true(child > 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

void random_seed(uint64_t seed)
{
    random_state = seed * UINT64_C(0xd1342543de82ef95);
}

/* SplitMix64. */
uint64_t random_bits(void)
{
    uint64_t mixed = random_state += UINT64_C(0x9e3779b97f4a7c15);

    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

uint64_t random_below(uint64_t limit)
{
    return random_bits() % limit;
}
