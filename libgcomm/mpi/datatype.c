#include "libgcomm/mpi/datatype.h"

#include "libgcomm/mpi/device.h"
#include "libgcomm/mpi/runtime.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    MARK = 0xff,
    WIDEST_SPAN_BITS = 38, /* more than any GPU holds */
};

static int64_t datatype_bytes(handle type)
{
    int64_t bytes = 0;
    return type && type != mpi.no_type && mpi.Type_size_x(type, &bytes) == 0 ? bytes : 0;
}

struct datatype datatype_measure(handle type)
{
    int64_t bytes = datatype_bytes(type);
    struct datatype datatype = {type, bytes, .extent = bytes, .span = bytes};
    if (bytes && abi_family_of(type) == FAMILY_DERIVED) {
        mpi.Type_get_extent_x(type, &(int64_t){0}, &datatype.extent);
        mpi.Type_get_true_extent_x(type, &datatype.first, &datatype.span);
    }
    return datatype;
}

static gcomm_status_t collect_marks(const struct datatype *datatype, const char *canvas,
                                    struct patches *marked)
{
    const char *end = canvas + datatype->span;
    for (const char *at = canvas; (at = memchr(at, MARK, end - at));) {
        const char *gap = rawmemchr(at, 0);
        TRY(patches_add(marked, datatype->first + (at - canvas), gap - at, 1, 0));
        at = gap;
    }
    return GCOMM_OK;
}

/* The MPI unpacks marks onto zeros. That serves every constructor, and costs memory only where they land. */
static gcomm_status_t trace(const struct datatype *datatype, handle comm, struct patches *marked)
{
    if (datatype->bytes > INT_MAX || datatype->span >> WIDEST_SPAN_BITS)
        return FAIL(GCOMM_ERR_UNSUPPORTED,
                    "one element of the datatype has gaps, and holds 2 GiB or spans 256 GiB or more; on GPU "
                    "memory, pass more elements of a smaller one");
    size_t length = datatype->bytes + datatype->span + 1;
    char *marks =
        mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (marks == MAP_FAILED)
        return FAIL_SYSTEM("allocate memory to trace a datatype");
    char *canvas = marks + datatype->bytes;
    memset(marks, MARK, datatype->bytes);
    gcomm_status_t status =
        mpi.Unpack(marks, (int)datatype->bytes, &(int){0}, patches_at(canvas, -datatype->first), 1,
                   datatype->type, comm)
            ? FAIL(GCOMM_ERR_ARGUMENT, "the MPI refuses the datatype; call MPI_Type_commit on it first")
            : collect_marks(datatype, canvas, marked);
    munmap(marks, length);
    return status;
}

static int forget(handle type, int key, void *element, void *state)
{
    free(((struct patches *)element)->list);
    free(element);
    return 0;
}

/* The datatype keeps them, until it is freed. */
static gcomm_status_t find_element(const struct datatype *datatype, handle comm, struct patches **element)
{
    static int key;
    static bool has_key;
    int is_known = false;
    if (!has_key && mpi.Type_create_keyval(abi_copy_nothing, forget, &key, NULL))
        return FAIL(GCOMM_ERR_SYSTEM,
                    "the MPI has no attribute key left; free some with MPI_Type_free_keyval");
    has_key = true;
    mpi.Type_get_attr(datatype->type, key, element, &is_known);
    if (is_known)
        return GCOMM_OK;
    if (!(*element = calloc(1, sizeof **element)))
        return FAIL_SYSTEM("allocate a list of copies");
    mpi.Type_set_attr(datatype->type, key, *element);
    return trace(datatype, comm, *element);
}

gcomm_status_t datatype_cover(const struct datatype *datatype, handle comm, int64_t offset, int64_t count,
                              struct patches *patches)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (datatype->bytes == datatype->span)
        return patches_add(patches, offset + datatype->first, datatype->bytes, count, datatype->extent);
    struct patches *element = NULL;
    pthread_mutex_lock(&lock);
    gcomm_status_t status = find_element(datatype, comm, &element);
    pthread_mutex_unlock(&lock);
    return status == GCOMM_OK ? patches_repeat(patches, element, offset, count, datatype->extent) : status;
}

struct envelope {
    int64_t integers, addresses, large_counts, types;
    bool is_derived;
};

/* Where there are large counts, the plain call refuses a datatype that was made with them. */
static struct envelope open_envelope(handle type)
{
    struct envelope envelope = {0};
    int combiner = (int)mpi.combiner_named, sizes[3] = {0};
    if (mpi.Type_get_envelope_c) {
        mpi.Type_get_envelope_c(type, &envelope.integers, &envelope.addresses, &envelope.large_counts,
                                &envelope.types, &combiner);
    } else {
        mpi.Type_get_envelope(type, &sizes[0], &sizes[1], &sizes[2], &combiner);
        envelope = (struct envelope){sizes[0], sizes[1], .types = sizes[2]};
    }
    /* Fortran's parameterized types have contents too, but are predefined. */
    envelope.is_derived = combiner != mpi.combiner_named && envelope.types > 0;
    return envelope;
}

bool datatype_has_gpu_address(const char *function, handle type)
{
    struct envelope sizes = open_envelope(type);
    if (!sizes.is_derived)
        return false;
    int64_t wide_count = sizes.addresses + sizes.large_counts;
    int64_t *wide = runtime_allocate(function, wide_count + sizes.types + sizes.integers, sizeof *wide);
    char *parts = (char *)(wide + wide_count);
    int *integers = (int *)(wide + wide_count + sizes.types);
    if (mpi.Type_get_contents_c)
        mpi.Type_get_contents_c(type, sizes.integers, sizes.addresses, sizes.large_counts, sizes.types,
                                integers, wide, wide + sizes.addresses, parts);
    else
        mpi.Type_get_contents(type, (int)sizes.integers, (int)sizes.addresses, (int)sizes.types, integers,
                              wide, parts);
    bool has_one = false;
    for (int64_t i = 0; i < wide_count && !has_one; i++)
        has_one = device_owns((void *)wide[i]);
    for (int64_t i = 0; i < sizes.types; i++) {
        handle part = abi_handle_at(parts, i);
        has_one = has_one || datatype_has_gpu_address(function, part);
        if (open_envelope(part).is_derived)
            mpi.Type_free(parts + i * mpi.handle_bytes);
    }
    free(wide);
    return has_one;
}
