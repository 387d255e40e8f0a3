/* The specification's environment variables. */
#pragma once

/* Once the library is open. */
void variables_apply(const char *function);
