/* The thread that holds a unique id's meeting: see meeting.h. It ends with the meeting. */
#pragma once

#include "libgcomm/boot/unique_id.h"

gcomm_status_t usher_start(struct unique_id *id);
