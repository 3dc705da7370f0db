/* tsdb-bench: reads its options and runs the benchmarks that they name. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codec_gpu/runtime/threads.h"
#include "codec_gpu/runtime/timing.h"
#include "tools/bench/bench.h"
#include "tools/bench/process.h"
#include "tools/bench/report.h"

#define EXIT_USAGE 2
#define DEFAULT_REPEATS 9
/* Four writers let one copy, one encode and one store while another waits for the write lock. */
#define DEFAULT_WRITERS 4
/* A benchmark that takes at least this long reports its duration on stderr. */
#define NOTABLE_SECONDS 1

static const char usage[] =
    "usage: tsdb-bench [ROW[,ROW...] | all] [options]\n"
    "\n"
    "Checks each result against an oracle, then times it, beside a peer where there is one.\n"
    "\n"
    "  S1  bits a point, for each set         C1  decode values\n"
    "  C2  encode sorted columns              codec: these three, which need a corpus\n"
    "  C3  Snappy on the corpus, as raw doubles and as CSV\n"
    "  Q0  sum of everything                  Q5  joint histograms: dense, and sparse (Q5b)\n"
    "  Q1  count, sum, min, max by series     Q6  the kernels that reduce by key; needs a GPU\n"
    "  Q2  the same by metric and hour        Q7  Q1 through a fresh handle\n"
    "  Q3  mean by series and hour            Q8  Q1 on the CPU, whatever the device\n"
    "  Q4  histogram of 256 bins              Q9  one series' last hour, on the device that tsdb picks\n"
    "  W1  append and commit; feed and merge  Q10 Q1 after a commit for each scrape, with late points\n"
    "  W2  commit each scrape, on the CPU     S2  the file's size over its chunks', once Q10's is compacted\n"
    "  Q11 Q0 under a value filter that most vectors straddle; needs a corpus\n"
    "  S3  the share of the file that a cold query reads for one metric of 300, and the time for one host\n"
    "  L1  list series and labels among a million series, through a fresh handle\n"
    "  W3  tsdb-cli imports the fleet from a long CSV file and from a wide one, as a whole process\n"
    "  H1  line protocol to tsdb-cli serve    H2  Q1 from tsdb-cli serve, as CSV\n"
    "\n"
    "These run only when named, or with `all`. They take the CPU's answer as their oracle:\n"
    "\n"
    "  A   the further aggregates, the latest points, a limit, and from 1 to 10 million groups\n"
    "  X   each kind of job on each device, from 10,000 points up to --points: where the GPU starts to pay\n"
    "  P1  four queries through the Python package, beside the same in C; needs NumPy and PyArrow\n"
    "\n"
    "  --corpus DIR        long CSV files with times in nanoseconds; without it, only the fleet is run\n"
    "  --workload NAME     of Q0, Q1, Q4, Q7 and Q11: only fleet, only corpus, or sets for each of its sets alone\n"
    "  --points N          such as 2e8; default: the row's full size on a GPU, a hundredth of that on the CPU\n"
    "                      W1 holds 16 bytes of memory for each; W2, if named, has its full size on the CPU too\n"
    "  --scrapes N         the commits of W2, Q10 and S2; default: by --points, up to 2,000 for W2 and else 4,320\n"
    "  --megabytes N       of each of W3's files, whose full size is 2000; default: by --points\n"
    "  --writers N         threads with a load each, in W1's second run; default 4\n"
    "  --device gpu|cpu    default: the GPU if there is one\n"
    "  --threads N         default: all\n"
    "  --repeats N         for each median; default 9. W3 takes at most 3, and A, X, Q7 and Q10 may take fewer\n"
    "  --dir DIR           for scratch databases; default $TMPDIR or /tmp\n"
    "  --format table|json\n"
    "\n"
    "S1, C1 and C2 have Pcodec as a peer, and Q8 and W3 have DuckDB, if python3 can import them and NumPy.\n"
    "H1 has VictoriaMetrics, if victoria-metrics is on PATH, and holds 22 bytes of memory for each point.\n";

/* A benchmark runs if any of its rows is wanted. X is first, while no kernel has been loaded, and P1 is last, as it
 * changes the settings of malloc. */
static const struct benchmark {
    const char *rows;
    void (*run)(void);
    enum { USUAL, NEEDS_CORPUS, ONLY_IF_NAMED } kind;
} benchmarks[] = {
    {"X", crossovers_run, ONLY_IF_NAMED},
    {"S1", codec_sizes_run, NEEDS_CORPUS},
    {"C1,C2", codec_rates_run, NEEDS_CORPUS},
    {"C3", snappy_rates_run, NEEDS_CORPUS},
    {"Q0,Q1,Q2,Q4,Q5,Q7,Q9", scans_run, USUAL},
    {"Q3", hourly_means_run, USUAL},
    {"Q6", runs_run, USUAL},
    {"Q8", cpu_scans_run, USUAL},
    {"A", aggregates_run, ONLY_IF_NAMED},
    {"Q10,S2", live_scans_run, USUAL},
    {"Q11", value_filters_run, NEEDS_CORPUS},
    {"S3", one_metric_run, USUAL},
    {"L1", listing_run, USUAL},
    {"W1", writes_run, USUAL},
    {"W2", scrapes_run, USUAL},
    {"W3", imports_run, USUAL},
    {"H1", served_writes_run, USUAL},
    {"H2", served_queries_run, USUAL},
    {"P1", python_queries_run, ONLY_IF_NAMED},
    {0},
};

__attribute__((noreturn)) static void usage_error(const char *what, const char *text)
{
    progress("%s: %s; see tsdb-bench --help", what, text);
    exit(EXIT_USAGE);
}

static uint64_t number_parse(const char *option, const char *text, double most)
{
    char *end;
    double number = strtod(text, &end);

    if (*end || !(number >= 1 && number <= most))
        usage_error(option, "not a number in range");
    return (uint64_t)number;
}

/* Returns whether `text` is `second`. It is a usage error if it is neither word. */
static bool choice_parse(const char *option, const char *text, const char *first, const char *second)
{
    if (strcmp(text, first) != 0 && strcmp(text, second) != 0)
        usage_error(option, "unknown choice");
    return strcmp(text, second) == 0;
}

static void rows_parse(const char *text)
{
    size_t listed = 1, known = 0;

    settings.rows = strcmp(text, "codec") == 0 ? "S1,C1,C2" : text;
    for (const char *at = settings.rows; *at; at++)
        listed += *at == ',';
    for (const struct benchmark *benchmark = benchmarks; benchmark->run; benchmark++) {
        known += rows_named(benchmark->rows);
        if (benchmark->kind == NEEDS_CORPUS && !settings.corpus && rows_named(benchmark->rows) > 0)
            usage_error("rows", "S1 and C1 to C3 need --corpus");
    }
    if (known != listed && strcmp(text, "all") != 0)
        usage_error("rows", "one is unknown or repeated");
}

static bool gpu_find(void)
{
    const char *name;
    double start = clock_seconds();
    bool found = tsdb_gpu_name(&name) == TSDB_OK;

    settings.gpu_start_seconds = clock_seconds() - start;
    return found;
}

static void options_parse(int argc, char **argv)
{
    static const struct option options[] = {
        {"corpus", required_argument, NULL, 'c'},
        {"points", required_argument, NULL, 'p'},
        {"scrapes", required_argument, NULL, 's'},
        {"megabytes", required_argument, NULL, 'm'},
        {"writers", required_argument, NULL, 'w'},
        {"device", required_argument, NULL, 'g'},
        {"threads", required_argument, NULL, 't'},
        {"repeats", required_argument, NULL, 'r'},
        {"dir", required_argument, NULL, 'd'},
        {"format", required_argument, NULL, 'f'},
        {"workload", required_argument, NULL, 'l'},
        {"help", no_argument, NULL, 'h'},
        {NULL, 0, NULL, 0},
    };
    const char *device = NULL;

    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'c')
            settings.corpus = optarg;
        else if (option == 'l')
            settings.workload = optarg;
        else if (option == 'p')
            settings.points = number_parse("--points", optarg, 1e12);
        else if (option == 's')
            settings.scrapes = number_parse("--scrapes", optarg, 1e6);
        else if (option == 'm')
            settings.megabytes = number_parse("--megabytes", optarg, 1e6);
        else if (option == 'w')
            settings.writers = (unsigned)number_parse("--writers", optarg, MAX_THREADS);
        else if (option == 'g')
            device = optarg;
        else if (option == 't')
            settings.threads = (unsigned)number_parse("--threads", optarg, MAX_THREADS);
        else if (option == 'r')
            settings.repeats = (unsigned)number_parse("--repeats", optarg, 1e6);
        else if (option == 'd')
            settings.directory = optarg;
        else if (option == 'f')
            settings.json = choice_parse("--format", optarg, "table", "json");
        else
            exit(fputs(usage, option == 'h' ? stdout : stderr) >= 0 && option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
    }
    if (argc - optind > 1)
        usage_error("rows", "separate them with commas");
    if (argv[optind])
        rows_parse(argv[optind]);
    if (settings.workload && strcmp(settings.workload, "fleet") != 0) {
        choice_parse("--workload", settings.workload, "corpus", "sets");
        if (!settings.corpus)
            usage_error("--workload", "this one needs --corpus");
    }
    settings.gpu = (!device || choice_parse("--device", device, "cpu", "gpu")) && gpu_find();
    if (device && strcmp(device, "gpu") == 0 && !settings.gpu)
        die("%s", tsdb_last_error());
}

/* Returns the processor time of this process and of its children that have ended. */
static double cpu_seconds(void)
{
    struct rusage own, children;

    if (getrusage(RUSAGE_SELF, &own) != 0 || getrusage(RUSAGE_CHILDREN, &children) != 0)
        die("cannot read the processor time");
    return process_cpu_seconds(&own) + process_cpu_seconds(&children);
}

static void benchmark_run(const struct benchmark *benchmark)
{
    double start = clock_seconds(), cpu_start = cpu_seconds();

    benchmark->run();
    double seconds = clock_seconds() - start;
    if (seconds >= NOTABLE_SECONDS)
        progress("%s took %.0f s, on %.1f processors", benchmark->rows, seconds, (cpu_seconds() - cpu_start) / seconds);
}

int main(int argc, char **argv)
{
    const char *temporary = getenv("TMPDIR");

    if (argc > 2 && strcmp(argv[1], PROCESS_MEASURE_ARGUMENT) == 0)
        return process_measure_main((const char *const *)argv + 2);
    settings = (struct settings){.directory = temporary ? temporary : "/tmp",
                                 .writers = DEFAULT_WRITERS,
                                 .repeats = DEFAULT_REPEATS,
                                 .threads = threads_available()};
    options_parse(argc, argv);
    report_begin();
    for (const struct benchmark *benchmark = benchmarks; benchmark->run; benchmark++) {
        bool is_usual = benchmark->kind == USUAL || (benchmark->kind == NEEDS_CORPUS && settings.corpus);
        if (settings.rows ? rows_named(benchmark->rows) > 0 : is_usual)
            benchmark_run(benchmark);
    }
    return EXIT_SUCCESS;
}
