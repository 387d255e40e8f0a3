#include "libgcomm/collective/split.h"

#include "libgcomm/collective/host.h"

#include <stdio.h>
#include <stdlib.h>

struct applicant {
    struct wish wish;
    int rank;
};

static int compare_applicants(const void *left, const void *right)
{
    const struct applicant *a = left, *b = right;
    return a->wish.key != b->wish.key ? (a->wish.key > b->wish.key) - (a->wish.key < b->wish.key)
                                      : a->rank - b->rank;
}

/* By its members' ranks in the world: "team{0,2,..,14}". */
static void name_team(const struct founding *founding, char name[BOARD_TEAM_NAME_SIZE])
{
    int count = founding->member_count, length = 0;
    for (int i = 0; i < count && length < BOARD_TEAM_NAME_SIZE; i++) {
        bool skips = i == 2 && count > 4;
        i = skips ? count - 1 : i;
        length += snprintf(name + length, BOARD_TEAM_NAME_SIZE - length, "%s%d%s",
                           !i      ? "team{"
                           : skips ? ",..,"
                                   : ",",
                           founding->members[i].process, i == count - 1 ? "}" : "");
    }
}

static gcomm_status_t create_named(struct founding founding, int rank, struct team **team)
{
    char name[BOARD_TEAM_NAME_SIZE];
    name_team(&founding, name);
    founding.name = name;
    founding.self = founding.members[rank];
    return team_create(&founding, team);
}

static gcomm_status_t create_parts(const struct team *team, struct founding founding, int first, int count,
                                   struct team **parts)
{
    for (int i = 0; i < count; i++) {
        gcomm_status_t status = create_named(founding, first + i, &parts[i]);
        while (status != GCOMM_OK && i-- > 0) {
            standing_close(&parts[i]->standing);
            team_destroy(parts[i]);
        }
        TRY(status);
        parts[i]->siblings = MAX(parts[i]->siblings, team->siblings);
        parts[i]->standing.is_loose = team->standing.is_loose;
        /* Without gcommd nothing could tell all ranks of an error, unless they ask. */
        parts[i]->standing.slot->returns_errors =
            standing_returns_errors(&team->standing) &&
            (founding.roster->daemon >= 0 || founding.member_count == 1 || team->standing.is_loose);
    }
    return GCOMM_OK;
}

/* Frees `members`. */
static gcomm_status_t found_parts(const struct team *team, uint64_t id, struct member *members, int size,
                                  int first, int count, struct team **parts)
{
    struct founding founding = {team->standing.roster, team->lane.channel.progress, BOARD_SPLIT_ID(id),
                                .members = members, .member_count = size};
    gcomm_status_t status = create_parts(team, founding, first, count, parts);
    free(members);
    return status;
}

static gcomm_status_t found(const struct team *team, struct applicant *all, struct team **parts)
{
    const struct standing *standing = &team->standing;
    struct wish wish = all[team->layout.rank].wish;
    int count = 0, member_count = 0, first = 0;
    for (int rank = 0; rank < team->layout.size; rank++) {
        if (all[rank].wish.color == wish.color) {
            member_count += all[rank].wish.count;
            all[count++] = all[rank];
        }
    }
    qsort(all, count, sizeof *all, compare_applicants);
    struct member *members = calloc(member_count + 1, sizeof *members), *next = members;
    if (!members)
        return FAIL_SYSTEM("allocate a team");
    for (int i = 0; i < count; i++) {
        first = all[i].rank == team->layout.rank ? (int)(next - members) : first;
        for (int sibling = 0; sibling < all[i].wish.count; sibling++, next++) {
            *next = team->layout.members[all[i].rank];
            if (all[i].wish.count > 1)
                next->sibling = next->sibling * MEMBER_SIBLING_BASE + 1 + sibling;
        }
    }
    uint64_t id = call_mix(
        call_mix(call_mix(call_mix(0, standing->id), standing->epoch), standing->slot->begun), wish.color);
    return found_parts(team, id, members, member_count, first, wish.count, parts);
}

gcomm_status_t team_split(struct team *team, struct call call, struct wish wish, struct team **parts)
{
    const struct layout *layout = &team->layout;
    struct applicant *all = calloc(layout->size, sizeof *all);
    if (!all)
        return FAIL_SYSTEM("allocate a team");
    all[layout->rank] = (struct applicant){wish, layout->rank};
    gcomm_status_t status = host_combine_bytes(&team->lane, call, GCOMM_OR, all, layout->size * sizeof *all);
    if (status == GCOMM_OK && wish.color != GCOMM_NO_COLOR)
        status = found(team, all, parts);
    free(all);
    return status;
}

gcomm_status_t team_found_strided(const struct team *team, uint64_t id, int start, int stride, int size,
                                  struct team **part)
{
    struct member *members = calloc(size, sizeof *members);
    if (!members)
        return FAIL_SYSTEM("allocate a team");
    for (int i = 0; i < size; i++)
        members[i] = team->layout.members[start + i * stride];
    return found_parts(team, id, members, size, (team->layout.rank - start) / stride, 1, part);
}

gcomm_status_t team_pick(struct team *team, const int *ranks, int count, struct team **part)
{
    uint64_t id = call_mix(call_mix(1, team->standing.id), count);
    uint64_t *picked = reallocarray(team->picked, team->picked_count + 1, sizeof *picked);
    struct member *members = picked ? calloc(count, sizeof *members) : NULL;
    team->picked = picked ? picked : team->picked;
    if (!members)
        return FAIL_SYSTEM("allocate a team");
    int own = 0;
    for (int i = 0; i < count; i++) {
        members[i] = team->layout.members[ranks[i]];
        own = ranks[i] == team->layout.rank ? i : own;
        id = call_mix(id, ranks[i]);
    }
    /* Only these ranks know how often they have been picked. */
    for (int i = 0; i < team->picked_count; i++)
        id = picked[i] == id ? call_mix(id, 0) : id;
    picked[team->picked_count++] = id;
    return found_parts(team, id, members, count, own, 1, part);
}

gcomm_status_t team_found_loose(struct founding founding, int rank, struct team **team)
{
    TRY(create_named(founding, rank, team));
    (*team)->standing.is_loose = true;
    (*team)->standing.slot->returns_errors = true;
    return GCOMM_OK;
}
