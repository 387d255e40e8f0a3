#define EMBED(name)                                                                            \
    __asm__(".pushsection .rodata\n"                                                           \
            ".balign 16\n"                                                                     \
            ".globl " #name "_image\n"                                                         \
            ".hidden " #name "_image\n" #name "_image: .incbin \"kernels/" #name ".fatbin\"\n" \
            ".popsection")

EMBED(gpu_kernels);
EMBED(gpu_errands);
