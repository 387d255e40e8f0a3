/* Finds the symbols of the MPI that the program has loaded. */
#pragma once

/* The next definition after gcomm's own, also in a library that was opened with RTLD_LOCAL; or NULL. */
void *loader_find_function(const char *name);

/* Of an object, the copy that is in use: the program may hold its own. */
void *loader_find_object(const char *name);

/* Of the library that holds the address. */
const char *loader_file_of(const void *address);
