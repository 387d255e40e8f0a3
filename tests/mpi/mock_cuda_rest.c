/* The driver's functions that mock_cuda.c leaves out. libgcomm wants them all to exist. */
#include "common/cuda_driver.h"

#define QUOTED(name) #name
#define UNSUPPORTED(name)                                                   \
    __attribute__((weak)) CUresult mock_##name(void) __asm__(QUOTED(name)); \
    CUresult mock_##name(void)                                              \
    {                                                                       \
        return CUDA_ERROR_NOT_SUPPORTED;                                    \
    }

CUDA_DRIVER_FUNCTIONS(UNSUPPORTED)
