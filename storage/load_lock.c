/* The lock that tells live loads from dead ones. It belongs to an open file, so it ends with its holder however that
 * dies, and two holders in one process do not mistake each other for themselves. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "storage/internal.h"

store_status store_lock_loads(struct store *store, enum load_lock mode, int *descriptor)
{
    bool alone = mode == LOAD_LOCK_TRY_ALONE;
    struct flock whole_file = {.l_type = alone ? F_WRLCK : F_RDLCK, .l_whence = SEEK_SET};
    int code = 0;

    *descriptor =
        openat(store->directory, LOAD_LOCK_FILE, (alone ? O_RDWR : O_RDONLY) | O_CREAT | O_CLOEXEC, FILE_MODE);
    if (*descriptor < 0)
        return store_fail_with(store, errno, "lock");
    do {
        code = fcntl(*descriptor, alone ? F_OFD_SETLK : F_OFD_SETLKW, &whole_file) == 0 ? 0 : errno;
    } while (code == EINTR);
    if (code == 0)
        return STORE_OK;

    close(*descriptor);
    *descriptor = -1;
    return alone && (code == EAGAIN || code == EACCES) ? STORE_OK : store_fail_with(store, code, "lock");
}
