# Fault tests. The linker's --wrap puts the faults in, so the library has no hooks for them.

# A wrapper sees only the calls of code that is linked statically, and those of LMDB are wanted too.
find_library(LMDB_ARCHIVE liblmdb.a HINTS ${LMDB_LIBDIR})

add_library(fault_support STATIC countdown.c damage.c operations.c questions.c sheet.c snappy_sweep.c specimen.c
  sweep.c twin.c)
target_link_libraries(fault_support PUBLIC test_support)

# A hang is a failure. This leaves room for the slow suite under the sanitizers.
set(hang_seconds 3600)

function(add_fault_test name)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE fault_support)
  add_test(NAME ${name} COMMAND test_${name} cpu)
  set_tests_properties(${name} PROPERTIES TIMEOUT ${hang_seconds} SKIP_RETURN_CODE 77)
endfunction()

# wrap_calls(TARGET NAME...)
function(wrap_calls target)
  list(TRANSFORM ARGN PREPEND LINKER:--wrap=)
  target_link_options(${target} PRIVATE ${ARGN}
    LINKER:--whole-archive,${LMDB_ARCHIVE},--no-whole-archive)
endfunction()

function(wrap_system target)
  target_sources(${target} PRIVATE wrap_open.c wrap_system.c)
  wrap_calls(${target} malloc calloc realloc strdup posix_memalign asprintf mmap pthread_create open openat opendir
    mkdir rename renameat write writev pwrite fsync fdatasync fallocate posix_fallocate ftruncate)
endfunction()

add_fault_test(races)
add_fault_test(flipped_bits)

if(NOT LMDB_ARCHIVE)
  add_test(NAME wrapped_faults COMMAND bash -c "echo 'Skipped: there is no liblmdb.a'; exit 77")
  set_tests_properties(wrapped_faults PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

add_fault_test(failing_calls)
set_tests_properties(failing_calls PROPERTIES COST 1) # CTest starts the costly first, so that no core idles at the end.
target_sources(test_failing_calls PRIVATE wrap_new.cpp)
target_link_options(test_failing_calls PRIVATE LINKER:--wrap=guarded_re2_compile,--wrap=guarded_re2_match)
add_fault_test(flipped_pages)
add_fault_test(kills)
foreach(name failing_calls flipped_bits flipped_pages kills)
  wrap_system(test_${name})
endforeach()
if(TARGET tsdb-cli)
  target_compile_definitions(test_kills PRIVATE CLI_PATH="$<TARGET_FILE:tsdb-cli>")
  add_dependencies(test_kills tsdb-cli)
endif()

add_fault_test(power_loss)
target_sources(test_power_loss PRIVATE disk.c wrap_disk.c wrap_open.c)
wrap_calls(test_power_loss open openat mkdir renameat unlinkat write writev pwrite fsync fdatasync fallocate
  posix_fallocate ftruncate)

foreach(name flipped_bits flipped_pages power_loss)
  add_test(NAME ${name}_gpu COMMAND test_${name} gpu)
  set_tests_properties(${name}_gpu PROPERTIES LABELS gpu TIMEOUT ${hang_seconds} SKIP_RETURN_CODE 77)
endforeach()

add_fault_test(soak)
set_tests_properties(soak PROPERTIES LABELS slow)
add_fault_test(churn)
foreach(name soak churn)
  target_sources(test_${name} PRIVATE wrap_heap.c)
  wrap_calls(test_${name} malloc calloc realloc posix_memalign strdup free clock_gettime)
endforeach()

if(TSDB_HAS_CUDA)
  add_executable(test_failing_cuda test_failing_cuda.c wrap_cuda.c)
  target_link_libraries(test_failing_cuda PRIVATE fault_support)
  wrap_system(test_failing_cuda)
  wrap_calls(test_failing_cuda cudaMallocFromPoolAsync cudaMallocHost cudaFreeAsync cudaLaunchKernel __cudaLaunchKernel
    cudaGetDevice cudaSetDevice cudaDeviceGetAttribute cudaFuncSetAttribute cudaMemcpyAsync cudaMemsetAsync
    cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags cudaStreamCreateWithFlags cudaStreamWaitEvent
    cudaStreamSynchronize cudaEventCreateWithFlags cudaEventRecord cudaEventSynchronize cudaEventDestroy
    cudaGetLastError cudaPeekAtLastError)
  add_test(NAME failing_cuda COMMAND test_failing_cuda gpu)
else()
  add_test(NAME failing_cuda COMMAND bash -c "echo 'Skipped: this build has no CUDA'; exit 77")
endif()
set_tests_properties(failing_cuda PROPERTIES LABELS gpu TIMEOUT ${hang_seconds} SKIP_RETURN_CODE 77)
