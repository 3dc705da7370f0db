/* Sends libsnappy's allocations through the wrapped malloc. The linker's --wrap does not reach into a shared library,
 * but a program may replace these operators. */
#include <cstdlib>
#include <new>

void *operator new(std::size_t size)
{
    void *memory = std::malloc(size ? size : 1);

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
