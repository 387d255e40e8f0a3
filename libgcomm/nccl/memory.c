/* Allocation, and registration: a hint that gcomm's calls have no use for, since they map no user's buffer.
 */
#include "libgcomm/nccl/comm.h"

#include <stdlib.h>

static atomic_bool allocates_on_host;

DEFINE(ncclMemAlloc, void **pointer, size_t bytes)
{
    struct gcommi_device device;
    FACE_NEED(FUNCTION, pointer);
    *pointer = NULL;
    if (!bytes)
        return ncclSuccess;
    CHECK(face_settle(FUNCTION, gcommi_find_device(GCOMMI_CURRENT_DEVICE, &device)));
    if (device.context)
        return face_settle(FUNCTION, gcommi_device_allocate(device, bytes, pointer));
    allocates_on_host = true;
    return posix_memalign(pointer, NCCL_WIN_REQUIRED_ALIGNMENT, bytes) ? FACE_LACK_MEMORY(FUNCTION)
                                                                       : ncclSuccess;
}

DEFINE(ncclMemFree, void *pointer)
{
    if (pointer && !allocates_on_host)
        return face_settle(FUNCTION, gcommi_device_free(pointer));
    free(pointer);
    return ncclSuccess;
}

static ncclResult_t enrol(const char *function, ncclComm_t comm, enum belonging_kind kind, const void *buffer,
                          size_t bytes, void **handle)
{
    uintptr_t name;
    FACE_NEED(function, handle);
    if (bytes)
        FACE_NEED(function, buffer);
    CHECK(comm_add_belonging(function, comm, (struct belonging){.kind = kind}, 1, &name));
    *handle = (void *)name;
    return ncclSuccess;
}

static ncclResult_t strike_off(const char *function, ncclComm_t comm, enum belonging_kind kind,
                               const void *handle)
{
    CHECK(comm_hold(function, comm));
    bool is_known =
        !handle || comm_remove_belonging(comm, (struct belonging){.kind = kind, .name = (uintptr_t)handle});
    comm_let_go(comm);
    return is_known ? ncclSuccess
                    : FACE_REFUSE(function,
                                  "%p is not registered on this communicator; pass each handle once", handle);
}

DEFINE(ncclCommRegister, ncclComm_t comm, void *buffer, size_t bytes, void **handle)
{
    return enrol(FUNCTION, comm, BELONGING_BUFFER, buffer, bytes, handle);
}

DEFINE(ncclCommDeregister, ncclComm_t comm, void *handle)
{
    return strike_off(FUNCTION, comm, BELONGING_BUFFER, handle);
}

DEFINE(ncclCommWindowRegister, ncclComm_t comm, void *buffer, size_t bytes, ncclWindow_t *window, int flags)
{
    void *handle;
    (void)flags;
    FACE_NEED(FUNCTION, window);
    CHECK(enrol(FUNCTION, comm, BELONGING_WINDOW, buffer, bytes, &handle));
    *window = handle;
    return ncclSuccess;
}

DEFINE(ncclCommWindowDeregister, ncclComm_t comm, ncclWindow_t window)
{
    return strike_off(FUNCTION, comm, BELONGING_WINDOW, window);
}
