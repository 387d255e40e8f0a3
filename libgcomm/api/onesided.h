/* What the SHMEM faces call in libgcomm, besides gcomm.h. It is exported for them alone. Every error ends the
 * step, in the name of `function`. */
#pragma once

#include "libgcomm/onesided/heap.h"
#include "libgcomm/onesided/space.h"
#include "libgcomm/onesided/wait.h"
#include "libgcomm/onesided/word.h"

/* ---- Start and end ---- */

/* Before `main`: see statics_move. */
void gcommi_prepare(void);

/* Every PE calls these two, once for each face. A process may open it again. Its exit closes it. */
void gcommi_open(const char *function, bool shares_statics);
void gcommi_close(const char *function);

/* For a face's exit handler: the barrier with which that begins, after the face's own `quiet`, if any. */
void gcommi_meet_at_exit(const char *function, int status, void (*quiet)(const char *function));

/* An exit handler of the program's may try to, also after gcommi_exit_all. */
bool gcommi_may_close(void);

_Noreturn void gcommi_exit_all(const char *function, int status);

__attribute__((cold, format(printf, 2, 3))) _Noreturn void gcommi_refuse(const char *function,
                                                                         const char *format, ...);

/* For a call of gcomm.h. That returns an error only if the program has asked gcomm for status codes. */
static inline void gcommi_settle(const char *function, gcomm_status_t status)
{
    if (status != GCOMM_OK)
        gcommi_refuse(function, "%s", gcomm_error_message());
}

#define GCOMMI_CLOSED_TEXT "the library is not initialized; make the call between init and finalize"

/* Refuses the call unless it is open. */
void gcommi_check_open(const char *function);

/* ---- Memory ---- */

/* Every PE calls the first two. */
void *gcommi_allocate(const char *function, struct heap_wish wish);
void gcommi_free(const char *function, void *block);
size_t gcommi_block_bytes(const char *function, const void *block);

/* ---- Teams, besides those of gcomm.h ---- */

/* Every member of `parent` calls these two. They return false at all if the split cannot be made. */
bool gcommi_team_split_strided(const char *function, gcomm_team_t parent, int start, int stride, int size,
                               gcomm_team_t *part);
bool gcommi_team_split_2d(const char *function, gcomm_team_t parent, int width, gcomm_team_t *row,
                          gcomm_team_t *column);

/* Of PEs start, start + stride and so on. It waits for nobody. Its members give it the same `id`, which no
 * earlier team has had. */
gcomm_team_t gcommi_team_found(const char *function, uint64_t id, int start, int stride, int size);

/* Frees it without waiting, once no member can be in a call on it. */
void gcommi_team_drop(gcomm_team_t team);

/* ---- Puts, gets and atomics, for which space_view has given NULL ---- */

/* Whether they are the program's constants, which every PE has alike. */
bool gcommi_is_constant(const void *address, size_t bytes);

/* Refuses the call unless it may use those bytes so. `name` is the argument's. */
void gcommi_check_address(const char *function, const char *name, const void *address, size_t bytes,
                          bool is_written);

void gcommi_put(const char *function, void *dest, const void *source, size_t bytes, int pe);

/* Unless these two wait, their results are there after gcommi_quiet. `fetched` may be NULL. */
void gcommi_get(const char *function, void *dest, const void *source, size_t bytes, int pe, bool waits);
void gcommi_atomic(const char *function, void *dest, const struct word_atomic *atomic, int pe, void *fetched,
                   bool waits);

/* Completes them. What went through space_view needs only a fence. */
void gcommi_quiet(const char *function);

/* ---- Waits for the caller's own memory ---- */

/* After each look that has failed; and once at the end, if there was one. */
void gcommi_wait_pause(const char *function, struct wait *wait);
void gcommi_wait_end(struct wait *wait);

/* For a look that has failed, and that the program may repeat. */
void gcommi_note_idle(void);
