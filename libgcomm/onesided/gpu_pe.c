#include "libgcomm/onesided/gpu_pe.h"

struct gpu_pe gpu_pe;
