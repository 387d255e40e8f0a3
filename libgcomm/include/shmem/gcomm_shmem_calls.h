/* Declares every call, under the name that GCOMM_SHMEM_NAME gives it. shmem.h and pshmem.h each include it.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#ifdef __cplusplus
extern "C" {
#endif

void GCOMM_SHMEM_NAME(shmem_init)(void);
int GCOMM_SHMEM_NAME(shmem_init_thread)(int requested, int *provided);
void GCOMM_SHMEM_NAME(shmem_query_thread)(int *provided);
void GCOMM_SHMEM_NAME(shmem_finalize)(void);
__attribute__((__noreturn__)) void GCOMM_SHMEM_NAME(shmem_global_exit)(int status);
int GCOMM_SHMEM_NAME(shmem_my_pe)(void);
int GCOMM_SHMEM_NAME(shmem_n_pes)(void);
int GCOMM_SHMEM_NAME(shmem_pe_accessible)(int pe);
void GCOMM_SHMEM_NAME(shmem_info_get_version)(int *major, int *minor);
void GCOMM_SHMEM_NAME(shmem_info_get_name)(char *name);
void GCOMM_SHMEM_NAME(shmem_pcontrol)(int level, ...);

void *GCOMM_SHMEM_NAME(shmem_malloc)(size_t size);
void *GCOMM_SHMEM_NAME(shmem_malloc_with_hints)(size_t size, long hints);
void *GCOMM_SHMEM_NAME(shmem_calloc)(size_t count, size_t size);
void *GCOMM_SHMEM_NAME(shmem_align)(size_t alignment, size_t size);
void *GCOMM_SHMEM_NAME(shmem_realloc)(void *ptr, size_t size);
void GCOMM_SHMEM_NAME(shmem_free)(void *ptr);
int GCOMM_SHMEM_NAME(shmem_addr_accessible)(const void *addr, int pe);
void *GCOMM_SHMEM_NAME(shmem_ptr)(const void *dest, int pe);
void *GCOMM_SHMEM_NAME(shmem_team_ptr)(shmem_team_t team, const void *dest, int pe); /* from OpenSHMEM 1.6 */

int GCOMM_SHMEM_NAME(shmem_team_my_pe)(shmem_team_t team);
int GCOMM_SHMEM_NAME(shmem_team_n_pes)(shmem_team_t team);
int GCOMM_SHMEM_NAME(shmem_team_get_config)(shmem_team_t team, long config_mask, shmem_team_config_t *config);
int GCOMM_SHMEM_NAME(shmem_team_translate_pe)(shmem_team_t src_team, int src_pe, shmem_team_t dest_team);
int GCOMM_SHMEM_NAME(shmem_team_split_strided)(shmem_team_t parent_team, int start, int stride, int size,
                                               const shmem_team_config_t *config, long config_mask,
                                               shmem_team_t *new_team);
int GCOMM_SHMEM_NAME(shmem_team_split_2d)(shmem_team_t parent_team, int xrange,
                                          const shmem_team_config_t *xaxis_config, long xaxis_mask,
                                          shmem_team_t *xaxis_team, const shmem_team_config_t *yaxis_config,
                                          long yaxis_mask, shmem_team_t *yaxis_team);
void GCOMM_SHMEM_NAME(shmem_team_destroy)(shmem_team_t team);

int GCOMM_SHMEM_NAME(shmem_ctx_create)(long options, shmem_ctx_t *ctx);
int GCOMM_SHMEM_NAME(shmem_team_create_ctx)(shmem_team_t team, long options, shmem_ctx_t *ctx);
void GCOMM_SHMEM_NAME(shmem_ctx_destroy)(shmem_ctx_t ctx);
int GCOMM_SHMEM_NAME(shmem_ctx_get_team)(shmem_ctx_t ctx, shmem_team_t *team);

void GCOMM_SHMEM_NAME(shmem_fence)(void);
void GCOMM_SHMEM_NAME(shmem_ctx_fence)(shmem_ctx_t ctx);
void GCOMM_SHMEM_NAME(shmem_quiet)(void);
void GCOMM_SHMEM_NAME(shmem_ctx_quiet)(shmem_ctx_t ctx);
void GCOMM_SHMEM_NAME(shmem_barrier_all)(void);
void GCOMM_SHMEM_NAME(shmem_sync_all)(void);
int GCOMM_SHMEM_NAME(shmem_team_sync)(shmem_team_t team);

uint64_t GCOMM_SHMEM_NAME(shmem_signal_fetch)(const uint64_t *sig_addr);
uint64_t GCOMM_SHMEM_NAME(shmem_signal_wait_until)(uint64_t *sig_addr, int cmp, uint64_t cmp_value);

void GCOMM_SHMEM_NAME(shmem_set_lock)(long *lock);
int GCOMM_SHMEM_NAME(shmem_test_lock)(long *lock);
void GCOMM_SHMEM_NAME(shmem_clear_lock)(long *lock);

/* Deprecated. */
void GCOMM_SHMEM_NAME(start_pes)(int npes);
int GCOMM_SHMEM_NAME(_my_pe)(void);
int GCOMM_SHMEM_NAME(_num_pes)(void);
void *GCOMM_SHMEM_NAME(shmalloc)(size_t size);
void *GCOMM_SHMEM_NAME(shmemalign)(size_t alignment, size_t size);
void *GCOMM_SHMEM_NAME(shrealloc)(void *ptr, size_t size);
void GCOMM_SHMEM_NAME(shfree)(void *ptr);
void GCOMM_SHMEM_NAME(shmem_barrier)(GCOMM_SHMEM_SET, long *pSync);
void GCOMM_SHMEM_NAME(shmem_sync)(GCOMM_SHMEM_SET, long *pSync);
#ifndef __cplusplus /* which has them as overloads */
void GCOMM_SHMEM_NAME(shmem_wait)(long *ivar, long cmp_value);
void GCOMM_SHMEM_NAME(shmem_wait_until)(long *ivar, int cmp, long cmp_value);
#endif

#define GCOMM_SHMEM_DECLARE(N, T, result, call, deed, parameters, arguments) \
    result GCOMM_SHMEM_NAME(shmem##N##call) parameters;
#define GCOMM_SHMEM_DECLARE_TWINS(N, T, result, call, deed, parameters, arguments) \
    result GCOMM_SHMEM_NAME(shmem##N##call) parameters;                            \
    result GCOMM_SHMEM_NAME(shmem_ctx##N##call) GCOMM_SHMEM_WITH_CTX parameters;
GCOMM_SHMEM_TYPED_CALLS(GCOMM_SHMEM_DECLARE_TWINS, GCOMM_SHMEM_DECLARE)

#ifdef __cplusplus
}
#endif
#undef GCOMM_SHMEM_NAME
/* NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
