#include "libgcomm/api/examination.h"

#include "libgcomm/transport/verbs.h"

const char *gcommi_name_rdma_ports(char *names, size_t size)
{
    return verbs_name_ports(names, size) == GCOMM_OK ? NULL : error_message();
}
