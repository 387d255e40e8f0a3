#include "libgcomm/transport/verbs_choice.h"

#include "libgcomm/boot/report.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

static bool says_active(const char *path)
{
    char state[32];
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool is_active = fgets(state, sizeof state, file) && strstr(state, "ACTIVE");
    fclose(file);
    return is_active;
}

bool verbs_node_has_card(const struct roster *roster)
{
    /* gcommd has looked already, also where a container hides the cards from the rank. */
    if (*roster->nics)
        return true;
    glob_t states = {0};
    bool has_card = false;
    glob("/sys/class/infiniband/*/ports/*/state", GLOB_NOSORT, NULL, &states);
    for (size_t i = 0; i < states.gl_pathc && !has_card; i++)
        has_card = says_active(states.gl_pathv[i]);
    globfree(&states);
    return has_card;
}

gcomm_status_t verbs_fall_back(const struct roster *roster, const char *cause, bool is_worth_a_notice)
{
    if (roster->transport == TRANSPORT_REQUIRE_VERBS)
        return FAIL(GCOMM_ERR_SYSTEM, "transport = verbs, but %s", cause);
    if (is_worth_a_notice)
        report_notice_about(roster, CLAIM_TOPIC_VERBS, "using TCP, which is slower, because %s", cause);
    return GCOMM_OK;
}
