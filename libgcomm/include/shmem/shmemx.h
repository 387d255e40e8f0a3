/* Where OpenSHMEM puts extensions. gcomm has its own in gcomm.h. */
#include "shmem.h"
