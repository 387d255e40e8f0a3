/* NVSHMEM's types and constants, and what libgcomm-nvshmem exports. Programs include nvshmem.h. */
#ifndef GCOMM_NVSHMEM_HOST_H
#define GCOMM_NVSHMEM_HOST_H

#include "gcomm_gpu_calls.h"
#include "gcomm_gpu_state.h"

#define NVSHMEM_MAJOR_VERSION 1
#define NVSHMEM_MINOR_VERSION 3
#define NVSHMEM_MAX_NAME_LEN 256
#define NVSHMEM_VENDOR_STRING "gcomm"
/* Of the NVSHMEM whose interface this is. */
#define NVSHMEM_VENDOR_MAJOR_VERSION 3
#define NVSHMEM_VENDOR_MINOR_VERSION 4
#define NVSHMEM_VENDOR_PATCH_VERSION 0
#define NVSHMEM_VENDOR_VERSION 30400

typedef enum {
    NVSHMEM_CMP_EQ = GCOMM_GPU_EQ,
    NVSHMEM_CMP_NE = GCOMM_GPU_NE,
    NVSHMEM_CMP_GT = GCOMM_GPU_GT,
    NVSHMEM_CMP_LE = GCOMM_GPU_LE,
    NVSHMEM_CMP_LT = GCOMM_GPU_LT,
    NVSHMEM_CMP_GE = GCOMM_GPU_GE,
} nvshmemx_cmp_type_t;

typedef enum {
    NVSHMEM_SIGNAL_SET = GCOMM_GPU_SET,
    NVSHMEM_SIGNAL_ADD = GCOMM_GPU_ADD,
} nvshmemx_signal_op_t;

enum {
    NVSHMEM_THREAD_SINGLE,
    NVSHMEM_THREAD_FUNNELED,
    NVSHMEM_THREAD_SERIALIZED,
    NVSHMEM_THREAD_MULTIPLE,
};

enum {
    NVSHMEMX_SUCCESS,
    NVSHMEMX_ERROR_INVALID_VALUE,
    NVSHMEMX_ERROR_OUT_OF_MEMORY,
    NVSHMEMX_ERROR_NOT_SUPPORTED,
    NVSHMEMX_ERROR_SYMMETRY,
    NVSHMEMX_ERROR_GPU_NOT_SELECTED,
    NVSHMEMX_ERROR_COLLECTIVE_LAUNCH_FAILED,
    NVSHMEMX_ERROR_INTERNAL,
};

typedef enum {
    NVSHMEM_STATUS_NOT_INITIALIZED,
    NVSHMEM_STATUS_IS_BOOTSTRAPPED,
    NVSHMEM_STATUS_IS_INITIALIZED,
    NVSHMEM_STATUS_LIMITED_MPG, /* these two never come */
    NVSHMEM_STATUS_FULL_MPG,
} nvshmemx_init_status_t;

typedef int32_t nvshmem_team_t;
typedef nvshmem_team_t nvshmemx_team_t;

enum {
    NVSHMEM_TEAM_INVALID = -1,
    NVSHMEM_TEAM_WORLD,
    NVSHMEM_TEAM_SHARED,
    NVSHMEMX_TEAM_NODE,
    NVSHMEMX_TEAM_SAME_MYPE_NODE,
};

typedef struct {
    int num_contexts;
} nvshmem_team_config_t;

typedef struct {
    char internal[128];
} nvshmemx_uniqueid_t;

typedef struct {
    void *mpi_comm;
    int myrank, nranks; /* with a unique id */
} nvshmemx_init_attr_t;

enum {
    NVSHMEMX_INIT_WITH_MPI_COMM = 2,
    NVSHMEMX_INIT_WITH_SHMEM = 4,
    NVSHMEMX_INIT_WITH_UNIQUEID = 8,
};

// clang-format off
#define NVSHMEM_TEAM_CONFIG_MASK_NUM_CONTEXTS 1
#define NVSHMEM_TEAM_CONFIG_INITIALIZER {0}
#define NVSHMEMX_UNIQUEID_INITIALIZER {{0}}
#define NVSHMEMX_INIT_ATTR_INITIALIZER {NULL, 0, 0}
// clang-format on

#ifdef __cplusplus
extern "C" {
#endif

void nvshmem_init(void);
int nvshmem_init_thread(int requested, int *provided);
void nvshmem_query_thread(int *provided);
void nvshmem_finalize(void);

int nvshmemx_init_attr(unsigned flags, nvshmemx_init_attr_t *attributes);
int nvshmemx_init_status(void);
int nvshmemx_get_uniqueid(nvshmemx_uniqueid_t *id);
int nvshmemx_set_attr_uniqueid_args(int myrank, int nranks, const nvshmemx_uniqueid_t *id,
                                    nvshmemx_init_attr_t *attributes);
int nvshmemx_set_attr_mpi_comm_args(void *mpi_comm, nvshmemx_init_attr_t *attributes);

void *nvshmem_malloc(size_t size);
void *nvshmem_calloc(size_t count, size_t size);
void *nvshmem_align(size_t alignment, size_t size);
void nvshmem_free(void *ptr);

int nvshmemx_buffer_register(void *addr, size_t length);
int nvshmemx_buffer_unregister(void *addr);
void nvshmemx_buffer_unregister_all(void);

int nvshmem_team_split_strided(nvshmem_team_t parent_team, int start, int stride, int size,
                               const nvshmem_team_config_t *config, long config_mask,
                               nvshmem_team_t *new_team);
int nvshmem_team_split_2d(nvshmem_team_t parent_team, int xrange, const nvshmem_team_config_t *xaxis_config,
                          long xaxis_mask, nvshmem_team_t *xaxis_team,
                          const nvshmem_team_config_t *yaxis_config, long yaxis_mask,
                          nvshmem_team_t *yaxis_team);
void nvshmem_team_get_config(nvshmem_team_t team, nvshmem_team_config_t *config);
void nvshmem_team_destroy(nvshmem_team_t team);

void nvshmemx_quiet_on_stream(gcomm_stream_t stream);

/* CUmodule and CUlibrary. */
struct CUmod_st;
struct CUlib_st;
int nvshmemx_cumodule_init(struct CUmod_st *module);
int nvshmemx_cumodule_finalize(struct CUmod_st *module);
int nvshmemx_culibrary_init(struct CUlib_st *library);
int nvshmemx_culibrary_finalize(struct CUlib_st *library);

/* ---- What nvshmem.h's own functions call on the host. Without a stream, the host waits. ---- */

uint64_t gcomm_nvshmem_word(const char *function, const struct gcomm_gpu_word *call,
                            const gcomm_stream_t *stream);
uint64_t gcomm_nvshmem_transfer(const char *function, const struct gcomm_gpu_transfer *call,
                                const gcomm_stream_t *stream);
uint64_t gcomm_nvshmem_watch(const char *function, const struct gcomm_gpu_watch *call,
                             const gcomm_stream_t *stream);
uint64_t gcomm_nvshmem_collective(const char *function, const struct gcomm_gpu_collective *call,
                                  const gcomm_stream_t *stream);
void gcomm_nvshmem_quiet(const char *function);
void *gcomm_nvshmem_ptr(const void *dest, int pe);
gcomm_team_t gcomm_nvshmem_team(const char *function, nvshmem_team_t team);
__attribute__((__noreturn__)) void gcomm_nvshmem_global_exit(int status);

/* That a collective launch may have, if a multiprocessor holds `each` of them. */
int gcomm_nvshmem_blocks(const char *function, int each, int threads);

/* A source file with kernels. `load` gives NULL, or what went wrong. */
struct gcomm_nvshmem_module {
    int layout;
    const char *(*load)(const struct gcomm_gpu_state *state, gcomm_stream_t stream);
    struct gcomm_nvshmem_module *next;
    bool is_loaded;
};

void gcomm_nvshmem_add_module(struct gcomm_nvshmem_module *module);
void gcomm_nvshmem_remove_module(struct gcomm_nvshmem_module *module);

#ifdef __cplusplus
}
#endif

#endif
