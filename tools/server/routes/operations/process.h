/* What the server's process uses of the machine. */
#ifndef TOOLS_SERVER_ROUTES_OPERATIONS_PROCESS_H
#define TOOLS_SERVER_ROUTES_OPERATIONS_PROCESS_H

/* Each is NaN if the system does not tell. */
struct process_usage {
    double cpu_seconds, resident_bytes, anonymous_bytes, virtual_bytes, threads, descriptors, descriptors_max;
};

struct process_usage process_measure(void);

#endif
