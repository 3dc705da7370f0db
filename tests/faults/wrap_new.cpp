/* Sends the allocations of libsnappy and RE2 through the wrapped malloc. The linker's --wrap does not reach into a
 * shared library, but a program may replace these operators. */
#include <cstdlib>
#include <new>

#include "query/select/guarded_re2.h"

/* RE2 leaks, or worse, if an allocation fails midway, so only the first of each call may fail. */
static thread_local enum { OUTSIDE_RE2, RE2_ENTERED, RE2_UNDER_WAY } stage;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
extern "C" {
void *__real_malloc(std::size_t size);
decltype(guarded_re2_compile) __real_guarded_re2_compile;
decltype(guarded_re2_match) __real_guarded_re2_match;

tsdb_status __wrap_guarded_re2_compile(const char *pattern, size_t bytes, tsdb_regex **regex, char *reason, size_t room)
{
    stage = RE2_ENTERED;
    tsdb_status status = __real_guarded_re2_compile(pattern, bytes, regex, reason, room);
    stage = OUTSIDE_RE2;
    return status;
}

tsdb_status __wrap_guarded_re2_match(const tsdb_regex *regex, const char *text, size_t bytes, bool *matches,
                                     size_t span[2])
{
    stage = RE2_ENTERED;
    tsdb_status status = __real_guarded_re2_match(regex, text, bytes, matches, span);
    stage = OUTSIDE_RE2;
    return status;
}
}
/* NOLINTEND(bugprone-reserved-identifier) */

void *operator new(std::size_t size)
{
    void *memory = (stage == RE2_UNDER_WAY ? __real_malloc : std::malloc)(size ? size : 1);

    stage = stage == OUTSIDE_RE2 ? OUTSIDE_RE2 : RE2_UNDER_WAY;
    if (!memory)
        throw std::bad_alloc();
    return memory;
}

void operator delete(void *memory) noexcept
{
    std::free(memory);
}

void operator delete(void *memory, std::size_t /* size */) noexcept
{
    std::free(memory);
}
