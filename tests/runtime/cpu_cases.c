/* Every instruction set that this CPU has, against the reference. It needs libc alone, so it runs on Arm too.
 */
#include "kernels/cpu_reduce.h"
#include "tests/runtime/reference.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CASES = 2000,
    MOST_SOURCES = 9,
    MOST_ELEMENTS = 1 << 16,
    GUARD = 0xa5,
    OPERAND = 3,
};

static _Alignas(64) char space[MOST_SOURCES + 1][MOST_ELEMENTS * sizeof(uint64_t) + 128];
static uint64_t inputs[MOST_ELEMENTS][MOST_SOURCES];

static void expect_results(gcomm_type_t type, gcomm_op_t op, int sources, const char *results, size_t count)
{
    size_t size = reference_size(type);
    for (size_t i = 0; i < count; i++) {
        uint64_t first = reference_prepare(type, op, inputs[i][0], OPERAND), found = 0;
        uint64_t on_node =
            reference_reduce_node(type, op, sources > 1 ? inputs[i] : &first, sources, OPERAND);
        uint64_t expected = reference_reduce_nodes(type, op, &on_node, 1, OPERAND);
        memcpy(&found, results + i * size, size);
        if (!reference_same(type, found, expected)) {
            printf("%s %s of %d sources: element %zu of %zu is %llx, not %llx\n", type_name(type),
                   operation_name(op), sources, i, count, (unsigned long long)found,
                   (unsigned long long)expected);
            exit(EXIT_FAILURE);
        }
    }
    if ((uint8_t)results[-1] != GUARD || (uint8_t)results[count * size] != GUARD) {
        printf("%s: wrote outside %zu elements\n", type_name(type), count);
        exit(EXIT_FAILURE);
    }
}

static void run_case(const struct cpu_reduce_variant *variant, gcomm_type_t type, gcomm_op_t op,
                     int source_count, size_t count, uint64_t *state)
{
    size_t size = reference_size(type);
    char *buffers[MOST_SOURCES + 1];
    for (int s = 0; s <= source_count; s++) {
        buffers[s] = space[s] +
                     (random_next(state) % 2 ? 8 + random_next(state) % 8 * 8 : 1 + random_next(state) % 64);
        buffers[s][-1] = buffers[s][count * size] = (char)GUARD;
        for (size_t i = 0; s < source_count && i < count; i++)
            memcpy(buffers[s] + i * size, &inputs[i][s], size);
    }
    struct cpu_reduce_job job = {
        .sources = buffers,
        .source_count = source_count,
        .result = buffers[random_next(state) % (source_count + 1)],
        .bytes = count * size,
        .operand = OPERAND,
        .kept_source = random_next(state) % 2 ? buffers[random_next(state) % source_count] : NULL,
        .streaming = random_next(state) % 2,
        .upcoming = space[0],
    };
    variant->functions[reduction_find(type, op)](&job);
    for (int s = 0; s <= source_count; s++)
        if (buffers[s] == job.result ||
            (s < source_count && job.kept_source && buffers[s] != job.kept_source))
            expect_results(type, op, source_count, buffers[s], count);
}

static void run_variant(const struct cpu_reduce_variant *variant)
{
    uint64_t state = 1;
    for (int i = 0; i < CASES; i++) {
        gcomm_type_t type;
        gcomm_op_t op;
        reference_random_reduction(&state, &type, &op);
        int sources = op == GCOMM_SCALED_SUM ? 1 : 1 + (int)(random_next(&state) % MOST_SOURCES);
        size_t count = random_next(&state) % (i % 2 ? 20 : 600);
        for (size_t element = 0; element < count; element++)
            for (int s = 0; s < sources; s++)
                inputs[element][s] = reference_random_element(type, &state);
        run_case(variant, type, op, sources, count, &state);
    }
    /* Every value of the 16-bit floats, and every pair of the 8-bit ones. */
    for (gcomm_type_t type = GCOMM_F16; type <= GCOMM_F8_E5M2; type += type == GCOMM_BF16 ? 3 : 1) {
        bool is_a_byte = reference_size(type) == 1;
        for (size_t element = 0; element < MOST_ELEMENTS; element++) {
            inputs[element][0] = is_a_byte ? element % 256 : element;
            inputs[element][1] = is_a_byte ? element / 256 : reference_random_element(type, &state);
        }
        run_case(variant, type, GCOMM_SUM, 2, MOST_ELEMENTS, &state);
        run_case(variant, type, GCOMM_PROD, 2, MOST_ELEMENTS, &state);
    }
}

int main(void)
{
    for (int i = 0; i < cpu_reduce_variant_count; i++) {
        if (!cpu_reduce_variants[i].is_supported())
            continue;
        run_variant(&cpu_reduce_variants[i]);
        printf("%s is right\n", cpu_reduce_variants[i].name);
    }
}
