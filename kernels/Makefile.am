noinst_LTLIBRARIES += kernels/libkernels.la

kernels_libkernels_la_SOURCES = \
	kernels/cpu_reduce.c kernels/cpu_reduce.h \
	kernels/cpu_reduce_loops.c kernels/cpu_vector.h
kernels_libkernels_la_LIBADD =

if X86_64
noinst_LTLIBRARIES += kernels/libavx2.la kernels/libavx512.la
kernels_libkernels_la_LIBADD += kernels/libavx2.la kernels/libavx512.la

kernels_libavx2_la_SOURCES = kernels/cpu_reduce_loops.c
kernels_libavx2_la_CFLAGS = $(AM_CFLAGS) -DCPU_REDUCE_VARIANT=cpu_reduce_avx2 -mavx2 -mf16c

kernels_libavx512_la_SOURCES = kernels/cpu_reduce_loops.c
kernels_libavx512_la_CFLAGS = $(AM_CFLAGS) -DCPU_REDUCE_VARIANT=cpu_reduce_avx512 \
	-mavx512bw -mavx512dq -mavx512vl
endif

gpu_kernel_sources = \
	kernels/gpu_kernels.cu kernels/gpu_kernels.h \
	kernels/gpu_copy.cuh kernels/gpu_direct.cuh kernels/gpu_exchange.cuh kernels/gpu_server.cuh \
	kernels/gpu_sliced.cuh kernels/gpu_sliced_reduce.cuh \
	kernels/gpu_launch.cuh kernels/gpu_memory.cuh kernels/gpu_reduction.cuh
EXTRA_DIST += $(gpu_kernel_sources) kernels/gpu_errands.cu kernels/gpu_errands.h

nvcc_flags = -std=c++17 -O2 -fmad=false $(CUDA_GENCODE) $(WERROR:%=-Werror all-warnings) \
	-I$(srcdir) -I$(srcdir)/libgcomm/include -I$(srcdir)/libgcomm/include/nvshmem

if HAVE_CUDA
kernels_libkernels_la_SOURCES += kernels/gpu_image.c
gpu_images = kernels/gpu_kernels.fatbin kernels/gpu_errands.fatbin
CLEANFILES += $(gpu_images)

kernels/gpu_image.lo: $(gpu_images)
kernels/gpu_kernels.fatbin: $(gpu_kernel_sources) common/reduction_table.h common/call.h
kernels/gpu_errands.fatbin: kernels/gpu_errands.h
$(gpu_images): %.fatbin: %.cu kernels/$(am__dirstamp)
	$(AM_V_GEN)$(NVCC) $(nvcc_flags) --threads 0 -Xfatbin=-compress-all -fatbin -o $@ $<
endif
