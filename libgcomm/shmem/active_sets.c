#include "libgcomm/shmem/active_sets.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

enum {
    MOST_KEPT = 64,
    MOST_LOG_STRIDE = 30,
};

struct record {
    struct triplet {
        int start, stride, size;
    } triplet;
    uint64_t teams_founded; /* tells one team's links from the next one's */
    gcomm_team_t kept;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *records;
static atomic_int kept_count;

static int compare_triplets(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct triplet));
}

static struct record *find_record(const char *function, struct triplet triplet)
{
    pthread_mutex_lock(&lock);
    struct record **found = tfind(&triplet, &records, compare_triplets);
    if (!found) {
        struct record *record = face_allocate(function, 1, sizeof *record);
        record->triplet = triplet;
        if (!(found = tsearch(record, &records, compare_triplets)))
            gcommi_refuse(function, "cannot allocate an active set; ask for more memory");
    }
    struct record *record = *found;
    pthread_mutex_unlock(&lock);
    return record;
}

static gcomm_team_t found_team(const char *function, struct record *record)
{
    struct triplet set = record->triplet;
    uint64_t id =
        call_mix(call_mix(call_mix(call_mix(0, set.start), set.stride), set.size), record->teams_founded++);
    gcomm_team_t team = gcommi_team_found(function, id, set.start, set.stride, set.size);
    uint8_t has_room = kept_count < MOST_KEPT;
    gcommi_settle(function, gcomm_allreduce(&has_room, &has_room, 1, GCOMM_U8, GCOMM_AND, team));
    kept_count += has_room;
    record->kept = has_room ? team : NULL;
    return team;
}

struct active_set active_set_enter(const char *function, int start, int log_stride, int size)
{
    const struct gcomm_shmem_team *world = teams_find(function, SHMEM_TEAM_WORLD);
    int stride = size == 1 ? 1 : (unsigned)log_stride <= MOST_LOG_STRIDE ? 1 << log_stride : 0;
    if (start < 0 || !stride || size < 1 || start + (size - 1LL) * stride >= world->size)
        gcommi_refuse(
            function,
            "PE_start %d, logPE_stride %d and PE_size %d are no active set; keep within PEs 0 to %d", start,
            log_stride, size, world->size - 1);
    int distance = world->rank - start;
    if (distance < 0 || distance % stride || distance / stride >= size)
        gcommi_refuse(function,
                      "it is not among the %d PEs from %d, %d apart; let only the active set make the call",
                      size, start, stride);
    struct active_set set = {{.team = GCOMM_WORLD, distance / stride, size}, .is_kept = true};
    if (size < world->size) {
        struct record *record = find_record(function, (struct triplet){start, stride, size});
        set.team.team = record->kept ? record->kept : found_team(function, record);
        set.is_kept = record->kept;
    }
    return set;
}

void active_set_leave(const char *function, const struct active_set *set)
{
    if (!set->is_kept)
        gcommi_settle(function, gcomm_team_free(set->team.team));
}

/* The record stays, since a PE that initializes again must not reuse an id. */
static void drop_team(const void *node, VISIT visit, int depth)
{
    struct record *record = *(struct record *const *)node;
    (void)visit, (void)depth;
    if (record->kept)
        gcommi_team_drop(record->kept);
    record->kept = NULL;
}

void active_sets_close(void)
{
    twalk(records, drop_team);
    kept_count = 0;
}
