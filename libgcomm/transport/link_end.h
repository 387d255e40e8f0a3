/* What a rank holds of a link. */
#pragma once

#include "libgcomm/base/descriptor.h"
#include "libgcomm/transport/tcp.h"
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

/* These two describe no error: see tcp.h. */
static inline gcomm_status_t link_end_send_some(struct link_end end, struct net_message *message,
                                                bool *has_moved)
{
    return end.verbs ? verbs_send_some(end.verbs, message, has_moved)
                     : tcp_send_some(end.fd, message, has_moved);
}

static inline gcomm_status_t link_end_receive_some(struct link_end end, struct net_message *message,
                                                   bool *has_moved)
{
    return end.verbs ? verbs_receive_some(end.verbs, message, has_moved)
                     : tcp_receive_some(end.fd, message, has_moved);
}
