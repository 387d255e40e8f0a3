/* --gcomm-provide: the libraries that the tasks load ahead of their own. */
#pragma once

#include "pmix-server/node/step.h"

/* Returns false, after failing the step, if one of them cannot be preloaded on this node. */
bool preload_find(void);

void preload_export(struct task *task);
