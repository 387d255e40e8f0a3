/* usage: scene NAME, as each of RANK and WORLD_SIZE, or of a launcher's like. It prints "NAME is right". */
#include "tests/nccl/scene.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef HAVE_CUDA
#define ON_GPU(call) EXPECT(!has_gpu || (call) == cudaSuccess)
#else
#define ON_GPU(call) ((void)0)
#endif

int own_rank, process_count;
bool has_gpu;
cudaStream_t stream;

void fail(const char *file, int line, const char *condition)
{
    printf("rank %d: %s:%d: expected %s; the last error: %s\n", own_rank, file, line, condition,
           ncclGetLastError(NULL));
    _exit(EXIT_FAILURE);
}

bool last_error_is(const char *pattern)
{
    return strncmp(ncclGetLastError(NULL), "gcomm: ", 7) == 0 &&
           fnmatch(pattern, ncclGetLastError(NULL) + 7, 0) == 0;
}

/* The files are numbered, and `writer` leaves its bytes in the next for all. */
static void pass(int writer, void *data, size_t bytes)
{
    static int count;
    char name[32], draft[32];
    snprintf(name, sizeof name, "note.%d", count);
    snprintf(draft, sizeof draft, "draft.%d", count++);
    FILE *file;
    if (own_rank == writer) {
        EXPECT((file = fopen(draft, "w")) && fwrite(data, bytes, 1, file) == 1 && fclose(file) == 0);
        EXPECT(rename(draft, name) == 0);
    }
    while (!(file = fopen(name, "r")))
        usleep(2000);
    EXPECT(fread(data, bytes, 1, file) == 1 && fclose(file) == 0);
}

ncclUniqueId share_id(int maker)
{
    ncclUniqueId id;
    if (own_rank == maker)
        OK(ncclGetUniqueId(&id));
    pass(maker, &id, sizeof id);
    return id;
}

void meet(void)
{
    for (int rank = 0; rank < process_count; rank++)
        pass(rank, &(char){0}, 1);
}

ncclComm_t join(void)
{
    ncclComm_t comm;
    OK(ncclCommInitRank(&comm, process_count, share_id(0), own_rank));
    return comm;
}

ncclResult_t await_comm(ncclComm_t comm)
{
    for (ncclResult_t state;; usleep(1000)) {
        OK(ncclCommGetAsyncError(comm, &state));
        if (state != ncclInProgress)
            return state;
    }
}

ncclResult_t outcome(ncclResult_t queued, ncclComm_t comm)
{
    synchronize(stream);
    return queued == ncclSuccess ? await_comm(comm) : queued;
}

cudaStream_t new_stream(void)
{
    cudaStream_t made = NULL;
    ON_GPU(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
    return made;
}

void synchronize(cudaStream_t which)
{
    (void)which;
    ON_GPU(cudaStreamSynchronize(which));
}

void copy(void *to, const void *from, size_t bytes)
{
    if (!has_gpu)
        memcpy(to, from, bytes);
    ON_GPU(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
    synchronize(stream);
}

void *upload(const void *from, size_t bytes)
{
    void *buffer;
    OK(ncclMemAlloc(&buffer, bytes));
    copy(buffer, from, bytes);
    return buffer;
}

void check_comm(ncclComm_t comm, int rank, int size)
{
    int told_rank, told_size, sum = rank + 1, *buffer = upload(&sum, sizeof sum);
    OK(ncclCommUserRank(comm, &told_rank));
    OK(ncclCommCount(comm, &told_size));
    OK(outcome(ncclAllReduce(buffer, buffer, 1, ncclInt, ncclSum, comm, stream), comm));
    copy(&sum, buffer, sizeof sum);
    EXPECT(told_rank == rank && told_size == size && sum == size * (size + 1) / 2);
    OK(ncclMemFree(buffer));
}

static int number_from(const char *name, const char *other_name, int otherwise)
{
    const char *text = getenv(name) ? getenv(name) : getenv(other_name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

int main(int argc, char **argv)
{
#define SCENE_ROW(name) {#name, scene_##name},
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {SCENES(SCENE_ROW)};
    own_rank = number_from("RANK", "SLURM_PROCID", 0);
    process_count = number_from("WORLD_SIZE", "SLURM_NTASKS", 1);
    has_gpu = getenv("SCENE_ON_GPU");
    setlinebuf(stdout);
    stream = new_stream();
    for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            printf("%s is right\n", argv[1]);
            return EXIT_SUCCESS;
        }
    }
    EXPECT(!"the name of a scene");
}
