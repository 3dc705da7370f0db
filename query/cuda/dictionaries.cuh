/* Walks the tasks that have tame dictionaries. A warp decodes a dictionary once, for all the vectors that share it. */
#pragma once

#include "query/cuda/tasks.cuh"

/* A vector's indexes, as its stream's sums. */
struct dictionary_indexes {
    narrow_rows sums;
    uint32_t first, divisor;

    __device__ __forceinline__ int4 four(uint32_t group) const
    {
        const int4 own = sums.four(group);
        return {of_sum(own.x), of_sum(own.y), of_sum(own.z), of_sum(own.w)};
    }

    __device__ __forceinline__ int32_t operator[](uint32_t row) const
    {
        return of_sum(sums[row]);
    }

    __device__ __forceinline__ int32_t of_sum(int32_t sum) const
    {
        return (int32_t)(first + divisor * (uint32_t)sum);
    }
};

/* In shared memory, the indexes follow the most entries that the list's dictionaries may have. */
struct dictionary_share : list_share {
    uint32_t most_entries;

    dictionary_share(const tasks &all, task_list which)
        : list_share(all, which), most_entries(which == LIST_OF_DICTIONARIES ? SHORT_DICTIONARY : VECTOR_ROWS)
    {
    }

    /* The memory comes after so many bytes of the kernel's own. */
    launch_shape shape(size_t own_bytes) const
    {
        return list_share::shape(1, own_bytes + most_entries * sizeof(uint64_t) + VECTOR_ROWS * sizeof(int32_t));
    }

    /* Calls prepare(entries, count) for each dictionary, and then visit(index, entries, indexes) for its tasks. */
    template <class Prepare, class Visit>
    __device__ __forceinline__ void for_each(void *shared, Prepare prepare, Visit visit) const
    {
        values_memory &memory = *static_cast<values_memory *>(shared);

        list_share::for_each([&](uint32_t index) {
            const vector &vector = in_global(*items[index].entry).vector;
            uint32_t count;

            piece_prefetch(items[index].chunk, vector.dictionary_at, vector.keys_at);
            const bit_reader reader = dictionary_open(items[index].chunk, &vector, &count);
            numbers_decode<false>(reader, count, nullptr, true, memory);
            prepare(memory.numbers, count);
#pragma unroll 1
            for (bool more = true; more; index++) {
                const task task = items[index];
                decimals_header header = task_header(task);
                const narrow_rows sums(static_cast<uint64_t *>(shared) + most_entries, task.rows);

                if ((more = task.flags & TASK_SHARES))
                    task_prefetch(items[index + 1]);
                narrow_decode<false>(header.reader, header.stream, sums, task.entry->skips);
                visit(index, memory.numbers,
                      dictionary_indexes{sums, (uint32_t)header.stream.first, (uint32_t)header.stream.divisor});
            }
        });
    }
};
