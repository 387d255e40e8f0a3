/* What `gcomm doctor` asks of libgcomm. It joins no job. */
#pragma once

#include <stddef.h>

/* As verbs_name_ports, but it returns the error's text, or NULL. */
const char *gcommi_name_rdma_ports(char *names, size_t size);
