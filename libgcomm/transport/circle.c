#include "libgcomm/transport/circle.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct circle *circles;

static void release(struct circle *circle)
{
    progress_stop(circle->progress);
    endpoint_forget(&circle->opening);
    roster_release(&circle->roster);
    free(circle);
}

static gcomm_status_t find_or_open(const struct auth_key *key, struct circle **found)
{
    struct circle *circle = circles;
    while (circle && memcmp(&circle->key, key, sizeof *key) != 0)
        circle = circle->next;
    if (!circle) {
        if (!(circle = malloc(sizeof *circle)))
            return FAIL_SYSTEM("allocate a roster");
        *circle = (struct circle){roster_blank(0), .next = circles, .key = *key};
        gcomm_status_t status = endpoint_open(&circle->roster, true, &circle->opening);
        if (status != GCOMM_OK) {
            release(circle);
            return status;
        }
        circles = circle;
    }
    circle->holders++;
    *found = circle;
    return GCOMM_OK;
}

gcomm_status_t circle_open(const struct auth_key *key, struct circle **circle)
{
    pthread_mutex_lock(&lock);
    gcomm_status_t status = find_or_open(key, circle);
    pthread_mutex_unlock(&lock);
    return status;
}

static gcomm_status_t form(struct circle *circle, const struct endpoint *all, int count, int rank)
{
    struct roster *roster = &circle->roster;
    if (roster->table)
        return FAIL(GCOMM_ERR_BOOT, "another rank of this process has failed to join");
    roster->rank = rank;
    TRY(endpoint_tabulate(roster, &circle->opening, all, count, &circle->key));
    if (roster->tcp_listener >= 0)
        TRY(endpoint_check_contact(&circle->opening));
    if (count > 1)
        TRY(endpoint_listen_locally(roster));
    TRY(roster_complete(roster));
    return progress_start(roster, &circle->progress);
}

gcomm_status_t circle_form(struct circle *circle, const struct endpoint *all, int count, int rank)
{
    pthread_mutex_lock(&lock);
    gcomm_status_t status = circle->progress ? GCOMM_OK : form(circle, all, count, rank);
    pthread_mutex_unlock(&lock);
    return status;
}

static void count_holders(const struct roster *roster, int change)
{
    pthread_mutex_lock(&lock);
    struct circle **at = &circles;
    while (*at && &(*at)->roster != roster)
        at = &(*at)->next;
    struct circle *ended = *at && ((*at)->holders += change) == 0 ? *at : NULL;
    if (ended)
        *at = ended->next;
    pthread_mutex_unlock(&lock);
    if (ended)
        release(ended);
}

void circle_hold(const struct roster *roster)
{
    count_holders(roster, 1);
}

void circle_let_go(const struct roster *roster)
{
    count_holders(roster, -1);
}
