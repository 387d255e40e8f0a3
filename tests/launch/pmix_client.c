/* A PMIx client that prints what it learns. Its first argument names a scenario. */
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pmix_proc_t self;
static uint32_t size;

static void must(pmix_status_t status, const char *what)
{
    if (status != PMIX_SUCCESS) {
        fprintf(stderr, "rank %u: %s: %s\n", self.rank, what, PMIx_Error_string(status));
        exit(EXIT_FAILURE);
    }
}

static pmix_proc_t process_of(pmix_rank_t rank)
{
    pmix_proc_t process = self;
    process.rank = rank;
    return process;
}

static pmix_value_t *get(pmix_rank_t rank, const char *key, bool is_cached)
{
    pmix_proc_t process = process_of(rank);
    pmix_info_t optional = {.key = PMIX_OPTIONAL, .value = {PMIX_BOOL, .data.flag = true}};
    pmix_value_t *value;
    must(PMIx_Get(&process, key, is_cached ? &optional : NULL, is_cached, &value), key);
    return value;
}

/* Arguments are KEY for this rank, job:KEY, or next:KEY for the rank after this one. */
static void print_keys(char **keys)
{
    printf("%u:", self.rank);
    for (; *keys; keys++) {
        const char *colon = strchr(*keys, ':');
        pmix_rank_t rank = !colon ? self.rank : **keys == 'j' ? PMIX_RANK_WILDCARD : (self.rank + 1) % size;
        pmix_value_t *value = get(rank, colon ? colon + 1 : *keys, false);
        if (value->type == PMIX_STRING)
            printf(" %s", value->data.string);
        else
            printf(" %d", value->type == PMIX_UINT16 ? value->data.uint16 : value->data.int32);
        PMIX_VALUE_RELEASE(value);
    }
    printf("\n");
}

/* As long as asked for, and different for each rank and round. */
static char *make_card(pmix_rank_t rank, int round, size_t length)
{
    char *card = calloc(length + 1, 1);
    for (size_t i = 0; card && i < length; i++)
        card[i] = (char)('a' + (i * 7 + (size_t)rank * 3 + round) % 26);
    if (!card)
        exit(EXIT_FAILURE);
    return card;
}

static const char *key_of(int round)
{
    static pmix_key_t key;
    snprintf(key, sizeof key, "card.%d", round);
    return key;
}

static void put_card(int round, size_t length)
{
    char *card = make_card(self.rank, round, length);
    /* Bytes, as libpmix 6.1 compresses a long string and hands it out that way. */
    pmix_value_t value = {PMIX_BYTE_OBJECT, .data.bo = {card, length + 1}};
    must(PMIx_Put(PMIX_GLOBAL, key_of(round), &value), "put");
    must(PMIx_Commit(), "commit");
    free(card);
}

static void check_card(pmix_rank_t rank, int round, size_t length, bool is_cached)
{
    char *expected = make_card(rank, round, length);
    pmix_value_t *value = get(rank, key_of(round), is_cached);
    must(strcmp(value->data.bo.bytes, expected) == 0 ? PMIX_SUCCESS : PMIX_ERR_BAD_PARAM, "a card is wrong");
    PMIX_VALUE_RELEASE(value);
    free(expected);
}

static void fence(const pmix_proc_t *members, size_t count, bool collects)
{
    pmix_info_t collect = {.key = PMIX_COLLECT_DATA, .value = {PMIX_BOOL, .data.flag = collects}};
    must(PMIx_Fence(members, count, &collect, 1), "fence");
}

static void swap_cards(size_t length, bool collects)
{
    put_card(0, length);
    if (collects)
        fence(NULL, 0, true);
    for (pmix_rank_t rank = 0; rank < size; rank++)
        check_card(rank, 0, length, false);
    fence(NULL, 0, false);
    printf("%u: read %u cards\n", self.rank, size);
}

/* Each round splits the ranks in two at random, and each half has a fence of its own. */
static void swap_in_subsets(unsigned seed, int rounds)
{
    pmix_proc_t *members = calloc(size, sizeof *members);
    for (int round = 0; members && round < rounds; round++) {
        unsigned sides = rand_r(&seed), count = 0;
        for (pmix_rank_t rank = size; rank-- > 0;)
            if ((sides >> rank % 31 & 1) == (sides >> self.rank % 31 & 1))
                members[count++] = process_of(rank);
        put_card(round, 100);
        fence(members, count, true);
        for (unsigned i = 0; i < count; i++)
            check_card(members[i].rank, round, 100, false);
    }
    free(members);
    fence(NULL, 0, false);
    printf("%u: passed %d rounds\n", self.rank, rounds);
}

/* The first `quitters` ranks leave at once, and the rest meet after their nodes have finished. */
static void meet_without(pmix_rank_t quitters)
{
    pmix_proc_t *members = calloc(size, sizeof *members);
    if (members && self.rank >= quitters) {
        for (pmix_rank_t rank = quitters; rank < size; rank++)
            members[rank - quitters] = process_of(rank);
        sleep(1);
        put_card(0, 100);
        fence(members, size - quitters, true);
        check_card(size - 1, 0, 100, false);
        printf("%u: met\n", self.rank);
    }
    free(members);
}

int main(int argc, char **argv)
{
    const char *scenario = argc > 1 ? argv[1] : "";
    long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    must(PMIx_Init(&self, NULL, 0), "init");
    size = get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, true)->data.uint32;
    bool is_last = self.rank == size - 1;

    if (strcmp(scenario, "keys") == 0) {
        print_keys(argv + 2);
    } else if (strcmp(scenario, "fence") == 0 || strcmp(scenario, "direct") == 0) {
        swap_cards(number, *scenario == 'f');
    } else if (strcmp(scenario, "subsets") == 0) {
        swap_in_subsets(number, 30);
    } else if (strcmp(scenario, "without") == 0) {
        meet_without(number);
    } else if (strcmp(scenario, "abort") == 0) {
        if (is_last)
            PMIx_Abort((int)number, "the input is wrong", NULL, 0);
        pause();
    } else if (strcmp(scenario, "desert") == 0) {
        if (!is_last)
            fence(NULL, 0, false);
    } else if (strcmp(scenario, "ask-deserter") == 0) {
        if (!is_last)
            check_card(size - 1, 0, 1, false);
    } else {
        must(PMIX_ERR_NOT_FOUND, scenario);
    }
    must(PMIx_Finalize(NULL, 0), "finalize");
    return EXIT_SUCCESS;
}
