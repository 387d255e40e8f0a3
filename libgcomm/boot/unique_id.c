#include "libgcomm/boot/unique_id.h"

#include <string.h>
#include <unistd.h>

enum {
    MARK = 0x01696367,
};

static struct contact contact_in(const struct unique_id *id)
{
    struct contact contact = {id->host_id, id->is_named, .count = id->address_count};
    memcpy(contact.addresses, id->addresses, sizeof id->addresses);
    return contact;
}

static gcomm_status_t tabulate(const struct unique_id *id, const struct opening *opening,
                               struct roster *roster)
{
    struct endpoint both[] = {[UNIQUE_ID_MAKER] = {"the host of the unique id", id->port, contact_in(id)},
                              opening->own};
    struct auth_key key;
    auth_derive_key(&id->key, "meeting", &key);
    roster->transport = TRANSPORT_TCP;
    roster->is_for_meeting = true;
    TRY(endpoint_tabulate(roster, opening, both, 2, &key));
    return roster_complete(roster);
}

static gcomm_status_t make(struct unique_id *id, struct roster *roster, struct opening *opening)
{
    const struct contact *own = &opening->own.contact;
    TRY(endpoint_open(roster, true, opening));
    TRY(endpoint_check_contact(opening));
    *id = (struct unique_id){MARK, opening->own.port, own->is_named, own->count, .host_id = own->host_id};
    memcpy(id->addresses, own->addresses, sizeof id->addresses);
    if (getentropy(&id->key, sizeof id->key))
        return FAIL_SYSTEM("make a key");
    return tabulate(id, opening, roster);
}

gcomm_status_t unique_id_make(struct unique_id *id, struct roster *roster, struct settings *settings)
{
    struct opening opening;
    *roster = roster_blank(UNIQUE_ID_MAKER);
    gcomm_status_t status = make(id, roster, &opening);
    *settings = opening.settings;
    endpoint_forget(&opening);
    return status;
}

gcomm_status_t unique_id_read(const struct unique_id *id, struct roster *roster)
{
    *roster = roster_blank(UNIQUE_ID_MAKER + 1);
    if (id->mark != MARK || id->address_count > CONTACT_MAX_ADDRESSES)
        return FAIL(GCOMM_ERR_ARGUMENT,
                    "the unique id did not come from this release of gcomm; pass all its bytes on unchanged, "
                    "and run every rank on gcomm's library");
    struct opening opening;
    gcomm_status_t status = endpoint_open(roster, false, &opening);
    if (status == GCOMM_OK)
        status = tabulate(id, &opening, roster);
    endpoint_forget(&opening);
    return status;
}
