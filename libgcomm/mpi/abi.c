#include "libgcomm/mpi/abi.h"

#include "libgcomm/mpi/loader.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

struct constant {
    handle value;
    const char *symbol;
    int meaning;
    atomic_int bytes; /* of a datatype, once it has been used */
};

#define CONSTANT_ROW(name, meaning, symbol, number) {number, #symbol, meaning, 0},
static struct constant types[] = {ABI_TYPES(CONSTANT_ROW)}, operations[] = {ABI_OPERATIONS(CONSTANT_ROW)};

struct abi mpi;
static bool is_open_mpi, is_known;

static handle resolve(const char *symbol, handle number)
{
    return is_open_mpi ? (handle)loader_find_object(symbol) : number;
}

static void resolve_all(struct constant *constants, size_t count)
{
    for (size_t i = 0; i < count; i++)
        constants[i].value = resolve(constants[i].symbol, constants[i].value);
}

static bool find_functions(void)
{
#define FUNCTION_ROW(name, ...) {"PMPI_" #name, (void **)&mpi.name},
    static const struct {
        const char *name;
        void **address;
    } required[] = {ABI_FUNCTIONS(FUNCTION_ROW)}, optional[] = {ABI_LARGE_FUNCTIONS(FUNCTION_ROW)};
    for (size_t i = 0; i < COUNT_OF(required); i++)
        if (!(*required[i].address = loader_find_function(required[i].name)))
            return false;
    for (size_t i = 0; !is_open_mpi && i < COUNT_OF(optional); i++)
        *optional[i].address = loader_find_function(optional[i].name);
    return true;
}

static void load(void)
{
    is_open_mpi = loader_find_object("ompi_mpi_comm_world");
    /* Either may be built for the binary interface of MPI 5 instead, under that name. */
    if (!(is_open_mpi || loader_find_function("MPIR_Dup_fn")) || !find_functions() ||
        strstr(loader_file_of((void *)mpi.Comm_rank), "libmpi_abi"))
        return;
#define TAKE_NUMBER(name, field, open_mpi, mpich) mpi.field = ((word[]){mpich, open_mpi})[is_open_mpi];
#define TAKE_HANDLE(name, field, symbol, number) mpi.field = resolve(#symbol, number);
    ABI_NUMBERS(TAKE_NUMBER)
    ABI_HANDLES(TAKE_HANDLE)
    resolve_all(types, COUNT_OF(types));
    resolve_all(operations, COUNT_OF(operations));
    is_known = true;
}

bool abi_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return is_known;
}

static struct constant *find(struct constant *constants, size_t count, handle value)
{
    for (size_t i = 0; value && i < count; i++)
        if (constants[i].value == value)
            return &constants[i];
    return NULL;
}

enum abi_family abi_family_of(handle type)
{
    const struct constant *found = find(types, COUNT_OF(types), type);
    return found ? (enum abi_family)found->meaning : FAMILY_DERIVED;
}

int64_t abi_basic_bytes(handle type)
{
    struct constant *found = find(types, COUNT_OF(types), type);
    int64_t bytes = found ? found->bytes : 0;
    if (found && !bytes && mpi.Type_size_x(type, &bytes) == 0)
        found->bytes = (int)bytes;
    return bytes;
}

bool abi_find_operation(handle operation, gcomm_op_t *op)
{
    const struct constant *found = find(operations, COUNT_OF(operations), operation);
    if (found)
        *op = found->meaning;
    return found;
}

int abi_world_size(void)
{
    static atomic_int known;
    int size = known, is_initialized = false;
    if (!size && mpi.Initialized(&is_initialized) == 0 && is_initialized &&
        mpi.Comm_size(mpi.world, &size) == 0)
        known = size;
    return size;
}

int abi_copy_nothing(handle object, int key, void *state, void *value, void *copy, int *is_copied)
{
    *is_copied = false;
    return 0;
}
