#include "libgcomm/shmem/variables.h"

#include "libgcomm/shmem/face.h"

#include <stdio.h>
#include <stdlib.h>

/* Under its name, or else its deprecated one. */
#define VARIABLE(name) (getenv("SHMEM_" name) ? getenv("SHMEM_" name) : getenv("SMA_" name))

/* By hand, since strtod follows the program's locale. */
static bool is_size(const char *text)
{
    static const char digits[] = "0123456789", spaces[] = " \t\r\n";
    text += strspn(text, spaces);
    size_t whole = strspn(text, digits), has_point = text[whole] == '.';
    size_t fraction = strspn(text + whole + has_point, digits);
    text += whole + has_point + fraction;
    if ((*text == 'e' || *text == 'E') && strspn(text + 1, "+-0123456789"))
        text += 1 + strspn(text + 1, "+-0123456789");
    return whole + fraction && strchr("kKmMgGtT", text[strspn(text, spaces)]);
}

static void print_help(void)
{
    fputs("SHMEM_VERSION         If set, PE 0 prints the version\n"
          "SHMEM_INFO            If set, PE 0 prints this\n"
          "SHMEM_SYMMETRIC_SIZE  A size such as 2.5G. It is not needed: the heap grows on demand\n"
          "SHMEM_DEBUG           If set, each PE prints where its symmetric variables are\n",
          stderr);
}

static void print_layout(void)
{
    for (int i = 0; i < gcommi_space.region_count; i++)
        if (gcommi_space.regions[i].bytes)
            fprintf(stderr, "gcomm: PE %d of %d, one of %d on its node, has %zu bytes of variables at %p\n",
                    gcomm_rank(GCOMM_WORLD), gcomm_size(GCOMM_WORLD), gcomm_size(GCOMM_NODE),
                    (size_t)gcommi_space.regions[i].bytes, (void *)gcommi_space.regions[i].base);
}

void variables_apply(const char *function)
{
    const char *size = VARIABLE("SYMMETRIC_SIZE");
    if (size && *size && !is_size(size))
        gcommi_refuse(
            function,
            "SHMEM_SYMMETRIC_SIZE: '%.80s' is not a size such as 2.5G; unset it, since the heap grows "
            "on demand",
            size);
    if (gcomm_rank(GCOMM_WORLD) == 0 && (VARIABLE("VERSION") || VARIABLE("INFO")))
        fprintf(stderr, SHMEM_VENDOR_STRING " " PACKAGE_VERSION ", OpenSHMEM %d.%d\n", SHMEM_MAJOR_VERSION,
                SHMEM_MINOR_VERSION);
    if (gcomm_rank(GCOMM_WORLD) == 0 && VARIABLE("INFO"))
        print_help();
    if (VARIABLE("DEBUG"))
        print_layout();
}
