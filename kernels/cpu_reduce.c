#include "kernels/cpu_reduce.h"

extern cpu_reduce_function *const cpu_reduce_portable[];

static bool always(void)
{
    return true;
}

#ifdef __x86_64__
extern cpu_reduce_function *const cpu_reduce_avx2[], *const cpu_reduce_avx512[];

static bool has_avx2(void)
{
    return __builtin_cpu_supports("avx2");
}

static bool has_avx512(void)
{
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl");
}
#endif

const struct cpu_reduce_variant cpu_reduce_variants[] = {
#ifdef __x86_64__
    {"avx512", has_avx512, cpu_reduce_avx512},
    {"avx2", has_avx2, cpu_reduce_avx2},
#endif
    {"portable", always, cpu_reduce_portable},
};
const int cpu_reduce_variant_count = sizeof cpu_reduce_variants / sizeof *cpu_reduce_variants;

static cpu_reduce_function *const *widest;

__attribute__((constructor)) static void choose_widest(void)
{
    const struct cpu_reduce_variant *variant = cpu_reduce_variants;
    while (!variant->is_supported())
        variant++;
    widest = variant->functions;
}

void cpu_reduce(enum reduction reduction, const struct cpu_reduce_job *job)
{
    widest[reduction](job);
}

void cpu_copy_in_vectors(char *to, const char *from, size_t bytes, bool streaming, const char *upcoming)
{
    char *sources[] = {(char *)from};
    cpu_reduce(REDUCTION_U8_OR, &(struct cpu_reduce_job){.sources = sources,
                                                         .source_count = 1,
                                                         .result = to,
                                                         .bytes = bytes,
                                                         .streaming = streaming,
                                                         .upcoming = upcoming});
}
