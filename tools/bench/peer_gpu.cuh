/* What the peers on the GPU share: typed copies, and the timing of a lambda. */
#pragma once

#include <vector>

#include "codec_gpu/cuda/launch.cuh"

extern "C" {
#include "tools/bench/bench.h"
}

template <class Element>
static Element *uploaded(gpu_job *job, const Element *elements, size_t count)
{
    return static_cast<Element *>(gpu_upload_new(job, elements, count, sizeof *elements));
}

template <class Element>
static std::vector<Element> downloaded(gpu_job *job, const Element *elements, size_t count)
{
    std::vector<Element> copy(count);

    gpu_download(job, copy.data(), elements, count * sizeof *elements);
    must(job->status);
    return copy;
}

template <class Run>
static double median_seconds_of(Run &run)
{
    return median_seconds([](void *context) { (*static_cast<Run *>(context))(); }, &run);
}
