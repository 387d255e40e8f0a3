#include "pmix-server/net/own_host.h"

static struct interfaces interfaces;
static struct contact contact;

bool own_host_start(const struct settings *settings, const struct in6_addr *usual,
                    char error[SETTINGS_ERROR_SIZE])
{
    return interfaces_read(&interfaces, error) &&
           contact_offer(&interfaces, settings, usual, &contact, error);
}

const struct contact *own_host_contact(void)
{
    return &contact;
}

void own_host_narrow(struct contact *other)
{
    contact_narrow(&interfaces, other);
}
