#pragma once

#include "tools/bench/subject.h"

/* Times PE 0's puts, gets and atomics on the last PE, and prints them as the harness's JSON. */
void access_measure_all(const struct bench_subject *subject);
