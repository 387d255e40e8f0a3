/* What the NCCL face calls in libgcomm, besides gcomm.h. It is exported for that face alone.
 *
 * Its teams are loose: they come of a unique id, not of the world; they return errors under any launcher;
 * and each member leaves when it likes, which is an error only for a rank that then waits for it. Every error
 * here is returned, and gcomm_error_message has its cause. */
#pragma once

#include <gcomm.h>
#include <stdatomic.h>
#include <stdbool.h>

enum {
    GCOMMI_UNIQUE_ID_BYTES = 128,
};

/* ---- Founding ---- */

gcomm_status_t gcommi_make_unique_id(void *id);

struct gcommi_application {
    const void *id;
    int size, rank;
    bool has_gpu;                     /* all must say the same */
    const atomic_bool *is_called_off; /* ends the wait for the other ranks */
};

/* Waits for every rank. With NULL for `team` it only uses the id up. */
gcomm_status_t gcommi_join(const struct gcommi_application *application, gcomm_team_t *team);

/* As gcomm_team_split. */
gcomm_status_t gcommi_split(gcomm_team_t team, int color, int key, gcomm_team_t *part);

/* Of those ranks, which ascend and include the caller. Only they call it, equally often. It waits for nobody,
 * and takes a team that has failed. */
gcomm_status_t gcommi_pick(gcomm_team_t team, const int *ranks, int count, gcomm_team_t *part);

/* ---- Leaving ---- */

/* Ends the rank's waits and lets its streams go, from any thread. `deed` follows "rank N" in the errors of
 * ranks that wait for it. */
void gcommi_withdraw(gcomm_team_t team, const char *deed);

/* Waits for the rank's calls on streams. */
gcomm_status_t gcommi_drain(gcomm_team_t team);

/* Drains the team and frees it, without waiting for other ranks. No thread may be in a call on it. */
void gcommi_leave(gcomm_team_t team, const char *deed);

/* Empties the thread's open group. */
void gcommi_group_forget(void);

/* ---- GPUs ---- */

#define GCOMMI_CURRENT_DEVICE (-1)

struct gcommi_device {
    struct CUctx_st *context; /* NULL if the process has no GPU */
    int ordinal;
};

gcomm_status_t gcommi_find_device(int ordinal, struct gcommi_device *device);

/* Every rank calls it. Later calls on streams then wait for no rank of the node. */
gcomm_status_t gcommi_settle_on_device(gcomm_team_t team, struct gcommi_device device);

/* Memory that is the caller's alone. */
gcomm_status_t gcommi_device_allocate(struct gcommi_device device, size_t bytes, void **pointer);
gcomm_status_t gcommi_device_free(void *pointer);

/* Copies to the host, and waits for the stream's earlier work. */
gcomm_status_t gcommi_device_read(struct gcommi_device device, void *to, const void *from, size_t bytes,
                                  gcomm_stream_t stream);
