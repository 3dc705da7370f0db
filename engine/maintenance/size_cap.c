/* Estimates from the segments' indexes how the bytes lie in time. */
#include "engine/maintenance/size_cap.h"

/* A step frees this part of the cap more than it must, so that it is not due again at once. */
#define SLACK_PART 32
/* The latest points keep this part of the cap, however much the spared ones take. */
#define LATEST_PART 4

/* The bytes from a time on. A chunk's are taken to be spread evenly over its times. */
static double bytes_from(const struct segment_set *set, int64_t time)
{
    double bytes = 0;

    for (size_t place = 0; place < set->segments.count; place++) {
        const struct segment *segment = set->segments.items[place];
        for (uint32_t i = 0; segment->box.last_time >= time && i < segment->count; i++) {
            const struct chunk_summary *chunk = &segment->entries[i].summary;
            if (chunk->box.last_time >= time)
                bytes += chunk->bytes *
                         ((double)time_offset(MAX(time, chunk->box.first_time), chunk->box.last_time) + 1) /
                         ((double)time_offset(chunk->box.first_time, chunk->box.last_time) + 1);
        }
    }
    return bytes;
}

/* The latest time, from the floor on, that has at least so many bytes from it on; or else the floor. */
static int64_t time_keeping(const struct segment_set *set, int64_t floor, double bytes)
{
    for (uint64_t step = UINT64_C(1) << 63; step > 0; step /= 2) {
        if (step <= time_offset(floor, INT64_MAX) && bytes_from(set, time_at_offset(floor, step)) >= bytes)
            floor = time_at_offset(floor, step);
    }
    return floor;
}

bool size_cap_advance(struct size_cap *state, const struct core *core, const struct segment_set *set, uint64_t cap,
                      uint64_t revision)
{
    const bool fits = cap == 0 || set->stored_bytes <= cap;

    if (fits || state->revision != revision)
        *state = (struct size_cap){INT64_MIN, INT64_MIN, 0, revision};
    if (fits || set->stored_bytes <= state->settled)
        return false;

    const uint64_t slack = cap / SLACK_PART, excess = set->stored_bytes - cap + slack;
    const double later = bytes_from(set, state->floor), least = (double)cap / LATEST_PART;
    const int64_t floor = time_keeping(set, state->floor, MAX(later - (double)excess, least));
    if (floor > state->floor && later > least + (double)slack) {
        state->last_floor = state->floor;
        state->floor = floor;
        return true;
    }
    *state = (struct size_cap){INT64_MIN, INT64_MIN, set->stored_bytes + slack, revision};
    failure_record(
        "it has %llu bytes of chunks, and the rest of them are rollups, points that a rule keeps for ever, or "
        "the latest; raise the cap, or shorten a rule",
        (unsigned long long)set->stored_bytes);
    core_warn(core, "the database stays over its cap");
    return false;
}
