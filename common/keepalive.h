#pragma once

/* Makes a TCP connection fail once the other host's kernel has not answered for that long. So it does once
 * the reader there has left no room for that long. */
void keepalive_limit(int fd, int seconds);
