/* Asks the kernel, and reads /proc. */
#include "tools/server/routes/operations/process.h"

#include "tools/text/timestamp.h"

#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#define KIBIBYTE 1024
/* Holds any line of /proc/self/status that is read here. */
#define LINE_BYTES 128

static void status_read(struct process_usage *usage)
{
    const struct {
        const char *name;
        double *value, unit;
    } rows[] = {{"VmRSS:", &usage->resident_bytes, KIBIBYTE},
                {"RssAnon:", &usage->anonymous_bytes, KIBIBYTE},
                {"VmSize:", &usage->virtual_bytes, KIBIBYTE},
                {"Threads:", &usage->threads, 1}};
    FILE *file = fopen("/proc/self/status", "re");
    char line[LINE_BYTES];

    while (file && fgets(line, sizeof line, file))
        for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
            if (slice_starts_with(slice_of(line), rows[i].name))
                *rows[i].value = (double)strtoull(line + strlen(rows[i].name), NULL, 10) * rows[i].unit;
    if (file)
        (void)fclose(file);
}

static double descriptors_count(void)
{
    DIR *folder = opendir("/proc/self/fd");
    double count = -1; /* the folder's own is listed too */

    if (!folder)
        return NAN;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

struct process_usage process_measure(void)
{
    struct process_usage usage = {NAN, NAN, NAN, NAN, NAN, descriptors_count(), NAN};
    struct timespec used;
    struct rlimit files;

    if (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used) == 0)
        usage.cpu_seconds = (double)used.tv_sec + (double)used.tv_nsec / UNIT_S;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        usage.descriptors_max = (double)files.rlim_cur;
    status_read(&usage);
    return usage;
}
