#include "libgcomm/onesided/statics.h"

#include "libgcomm/base/descriptor.h"
#include "libgcomm/transport/segment.h"

#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct statics statics;
static bool are_moved;
static ino_t memory_identity;
static _Thread_local char *snapshot;

static int take_first(struct dl_phdr_info *object, size_t size, void *program)
{
    (void)size;
    *(struct dl_phdr_info *)program = *object;
    return 1;
}

static struct dl_phdr_info find_program(void)
{
    struct dl_phdr_info program;
    dl_iterate_phdr(take_first, &program);
    return program;
}

static bool is_read_only(const ElfW(Phdr) * part)
{
    return part->p_type == PT_GNU_RELRO || (part->p_type == PT_LOAD && !(part->p_flags & PF_W));
}

bool statics_are_constant(const void *address, size_t bytes)
{
    struct dl_phdr_info program = find_program();
    for (const ElfW(Phdr) *part = program.dlpi_phdr; part < program.dlpi_phdr + program.dlpi_phnum; part++) {
        size_t offset = (uintptr_t)address - program.dlpi_addr - part->p_vaddr;
        if (is_read_only(part) && offset < part->p_memsz && bytes <= part->p_memsz - offset)
            return true;
    }
    return false;
}

/* The loader has made the whole pages of PT_GNU_RELRO read-only. They begin a writable part. */
static gcomm_status_t find_ranges(void)
{
    struct dl_phdr_info program = find_program();
    const ElfW(Phdr) *parts = program.dlpi_phdr, *last = parts + program.dlpi_phnum;
    size_t page = getpagesize();
    statics = (struct statics){.memory = -1};
    for (const ElfW(Phdr) *part = parts; part < last; part++) {
        size_t start = part->p_vaddr, end = roundup(start + part->p_memsz, page);
        for (const ElfW(Phdr) *fixed = parts; fixed < last; fixed++)
            if (fixed->p_type == PT_GNU_RELRO && fixed->p_vaddr - part->p_vaddr < part->p_memsz)
                start = fixed->p_vaddr + fixed->p_memsz;
        start -= start % page;
        if (part->p_type != PT_LOAD || is_read_only(part) || start >= end)
            continue;
        if (statics.count == STATICS_MAX_RANGES)
            return FAIL(
                GCOMM_ERR_UNSUPPORTED,
                "the program has more than %d writable segments; link it with the usual linker script",
                STATICS_MAX_RANGES);
        statics.ranges[statics.count++] =
            (struct statics_range){(char *)(program.dlpi_addr + start), statics.bytes, end - start};
        statics.bytes += end - start;
        statics.digest = call_mix(call_mix(call_mix(statics.digest, start), part->p_filesz), part->p_memsz);
    }
    return GCOMM_OK;
}

__attribute__((no_sanitize("address", "thread"))) static bool is_blank(const char *page, size_t bytes)
{
    uint64_t bits = 0;
    for (const uint64_t *word = (const uint64_t *)page; word < (const uint64_t *)(page + bytes); word++)
        bits |= *word;
    return !bits;
}

/* Bare system calls: a program's AddressSanitizer would object to the gaps between its variables. */
static gcomm_status_t move_range(const struct statics_range *range)
{
    size_t page = getpagesize();
    for (size_t at = 0; at < range->bytes; at += page)
        if (!is_blank(range->base + at, page) &&
            syscall(SYS_pwrite64, statics.memory, range->base + at, page, range->offset + at) != (long)page)
            return FAIL_SYSTEM("copy the program's variables into shared memory");
    if (syscall(SYS_mmap, range->base, range->bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                statics.memory, range->offset) == -1)
        return FAIL_SYSTEM("map the program's variables");
    return GCOMM_OK;
}

static ino_t identify_memory(void)
{
    struct stat file;
    return fstat(statics.memory, &file) || (size_t)file.st_size != statics.bytes ? 0 : file.st_ino;
}

static bool read_data(char *copy)
{
    /* The program may have closed the descriptor, and got its number again. */
    if (identify_memory() != memory_identity)
        return false;
    for (off_t at = 0; (at = lseek(statics.memory, at, SEEK_DATA)) >= 0;) {
        ssize_t length = pread(statics.memory, copy + at, lseek(statics.memory, at, SEEK_HOLE) - at, at);
        if (length <= 0)
            return false;
        at += length;
    }
    return errno == ENXIO;
}

static void drop_snapshot(void)
{
    if (snapshot)
        munmap(snapshot, statics.bytes);
    snapshot = NULL;
}

/* In the parent, which goes on changing them as soon as it has forked. */
static void take_snapshot(void)
{
    char *copy = are_moved ? mmap(NULL, statics.bytes, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                           : MAP_FAILED;
    snapshot = copy == MAP_FAILED ? NULL : copy;
    if (snapshot && !read_data(snapshot))
        drop_snapshot();
}

static void adopt_snapshot(void)
{
    for (int i = 0; are_moved && i < statics.count; i++) {
        const struct statics_range *range = &statics.ranges[i];
        if (!snapshot || syscall(SYS_mremap, snapshot + range->offset, range->bytes, range->bytes,
                                 MREMAP_MAYMOVE | MREMAP_FIXED, range->base) == -1) {
            dprintf(STDERR_FILENO, "gcomm: a PE's child cannot get its own copy of the program's variables; "
                                   "raise `ulimit -v`, and leave gcomm's descriptors open\n");
            _exit(EXIT_FAILURE);
        }
    }
    snapshot = NULL;
    are_moved = false;
}

static void watch_for_forks(void)
{
    pthread_atfork(take_snapshot, drop_snapshot, adopt_snapshot);
}

gcomm_status_t statics_move(const struct statics **moved)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    *moved = &statics;
    if (are_moved)
        return GCOMM_OK;
    pthread_once(&once, watch_for_forks);
    TRY(find_ranges());
    gcomm_status_t status = segment_create(statics.bytes, &statics.memory);
    for (int i = 0; i < statics.count && status == GCOMM_OK; i++)
        status = move_range(&statics.ranges[i]);
    memory_identity = identify_memory();
    if (!(are_moved = status == GCOMM_OK))
        descriptor_close(statics.memory);
    return status;
}
