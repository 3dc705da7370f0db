/* Stands in for PromQL's GPU executor in a build without CUDA. */
#include "codec_gpu/runtime/gpu.h"
#include "query/promql/run/evaluator.h"

static void absent_begin(struct evaluator *evaluator, struct timing *timing)
{
    (void)timing;
    evaluator_note(evaluator, gpu_start());
}

const struct promql_executor promql_gpu_executor = {.begin = absent_begin};
