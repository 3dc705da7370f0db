add_library(tsdb_codec OBJECT
  codec.c
  cpu/dispatch.c cpu/encode.c cpu/sort.c cpu/sort_rows.c cpu/row_groups.c
  encode/chunk_write.c encode/layout.c encode/metric_bands.c encode/scratch.c encode/tiling.c
  format/chunk.c
  runtime/columns.c runtime/memory.c runtime/status.c runtime/threads.c
  snappy/blocks.c snappy/crc32c.c snappy/frames.c snappy/guarded.cpp)
target_include_directories(tsdb_codec PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tsdb_codec PUBLIC PkgConfig::SNAPPY PkgConfig::XXHASH Threads::Threads)

if(TSDB_HAS_CUDA)
  target_sources(tsdb_codec PRIVATE
    cuda/decode.cu cuda/encode.c cuda/encode_vectors.cu cuda/primitives.cu cuda/resident.c
    cuda/packed_upload.c cuda/packed_upload_kernel.cu cuda/sort.c cuda/sort_kernels.cu cuda/verify.cu
    runtime/gpu.c runtime/gpu_job.c runtime/gpu_shortage.c runtime/gpu_transfer.c
    snappy/blocks_gpu.c snappy/kernels.cu)
  target_link_libraries(tsdb_codec PUBLIC CUDA::cudart_static)
else()
  target_sources(tsdb_codec PRIVATE without_cuda.c)
endif()

# The vector codec, compiled once for each kind of processor.
function(add_codec_variant name)
  add_library(tsdb_codec_${name} OBJECT cpu/vector_codec.c)
  target_include_directories(tsdb_codec_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(tsdb_codec_${name} PRIVATE PkgConfig::XXHASH)
  target_compile_definitions(tsdb_codec_${name} PRIVATE CPU_VARIANT=${name})
  # Neither option changes a result. They let loops with roots and with choices between doubles be vectorised.
  target_compile_options(tsdb_codec_${name} PRIVATE -fno-math-errno -fno-trapping-math ${ARGN})
  set(TSDB_CODEC_VARIANTS ${TSDB_CODEC_VARIANTS} tsdb_codec_${name} PARENT_SCOPE)
endfunction()

add_codec_variant(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2_options -mavx2 -mbmi -mbmi2 -mfma -mlzcnt -mpopcnt)
  add_codec_variant(avx2 ${avx2_options})
  add_codec_variant(avx512 ${avx2_options} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi2 -mavx512bitalg
    -mavx512vpopcntdq)
endif()
set(TSDB_CODEC_VARIANTS ${TSDB_CODEC_VARIANTS} PARENT_SCOPE)
