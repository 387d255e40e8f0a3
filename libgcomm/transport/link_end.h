/* What a rank holds of a link. */
#pragma once

#include "libgcomm/base/descriptor.h"
#include "libgcomm/transport/verbs.h"

struct link_end {
    int fd;
    struct verbs_link
        *verbs; /* if it is set, it carries the data, and the socket only shows the peer's end */
};

static inline void link_end_close(struct link_end end)
{
    if (end.verbs)
        verbs_close(end.verbs);
    descriptor_close(end.fd);
}
