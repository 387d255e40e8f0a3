/* Puts, gets and atomics on PEs whose memory is not mapped, from any thread. Those to one PE take effect in
 * order.
 *
 * The first request after a pause leaves at once. Those that follow it closely share frames, which leave when
 * they are full, when the PE begins to wait, or a moment later by the server's thread. */
#pragma once

#include "libgcomm/onesided/frame.h"
#include "libgcomm/transport/links.h"

/* The timer is for server_start. */
gcomm_status_t remote_prepare(const struct channel *own, int *made_timer);

/* `payload` may be reused at once. The reply is there when it returns, or else after remote_quiet. */
gcomm_status_t remote_ask(int pe, const struct frame_request *request, const void *payload, void *reply,
                          bool awaits_reply);

/* Waits until all that has been asked is done. */
gcomm_status_t remote_quiet(void);

/* For a PE that is about to wait for others. It does not wait itself. */
void remote_flush(void);

void remote_tick(void);
