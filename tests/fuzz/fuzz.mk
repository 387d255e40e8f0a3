# Builds the fuzz targets in the current folder, for scripts/fuzz. Only clang has libFuzzer, so this is apart
# from the Automake build. A target's own definition of a function keeps gcomm's out of the link.
ROOT := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))/../..)
VPATH = $(ROOT)
CC = clang
PACKAGES = libevent_core hwloc pmix libsodium inih jansson
SANITIZE = -fsanitize=address,undefined -fno-sanitize-recover=all
FLAGS := -std=gnu11 -O1 -g -fno-omit-frame-pointer -pthread $(SANITIZE) -D_GNU_SOURCE \
	-I$(ROOT) -I$(ROOT)/libgcomm/include -DPACKAGE_VERSION='"0"' \
	$(foreach place,LIBEXEC PKGLIB PLUGIN SYSCONF,-DINSTALL_$(place)='"/"') $(shell pkg-config --cflags $(PACKAGES))
LIBS := -Wl,--as-needed $(shell pkg-config --libs $(PACKAGES))

SOURCES := $(patsubst $(ROOT)/%,%,$(wildcard $(addprefix $(ROOT)/, \
	common/*.c pmix-server/*.c pmix-server/*/*.c spank-plugin/handover.c spank-plugin/step_facts.c \
	tools/capture.c tools/conf_reader.c tools/status/print.c tools/status/steps.c \
	libgcomm/base/*.c libgcomm/boot/*.c libgcomm/transport/*.c \
	libgcomm/onesided/frame.c libgcomm/onesided/guest.c libgcomm/onesided/space.c)))
SOURCES := $(filter-out %/main.c %/cuda.c %/cuda_driver.c %/cuda_ipc.c %/verbs_absent.c,$(SOURCES))

harness = $(patsubst %,tests/fuzz/%.o,$(1))
comma = ,

link_fuzzer hub_fuzzer node_fuzzer pmi_fuzzer: $(call harness,rewind world peer)
link_fuzzer hub_fuzzer node_fuzzer pmi_fuzzer: WRAPPED += mmap connect local_socket_listen syscall evbuffer_pullup
hub_fuzzer node_fuzzer pmi_fuzzer: $(call harness,sample_step)
node_fuzzer pmi_fuzzer: $(call harness,node_rig pmix_stand_in sample_machine)
node_fuzzer pmi_fuzzer: WRAPPED += machine_load_topology
config_fuzzer: $(call harness,rewind sample_machine)
config_fuzzer: WRAPPED += mmap
greeting_fuzzer: WRAPPED += local_socket_connect poll
meeting_fuzzer: WRAPPED += pthread_detach
verbs_fuzzer: $(call harness,verbs_stand_in)
verbs_fuzzer: WRAPPED += tsearch

%_fuzzer: $(call harness,target_% driver script mutator) libfuzzed.a tests/fuzz/rewind.ld
	$(CC) $(SANITIZE) $(CFLAGS) -fsanitize=fuzzer -o $@ $(filter %.o,$^) libfuzzed.a $(LIBS) \
	    -T $(filter %.ld,$^) $(addprefix -Wl$(comma)--wrap=,$(WRAPPED))

libfuzzed.a: $(SOURCES:.c=.o)
	$(RM) $@ && $(AR) qcs $@ $^

# The harness's own branches would only distract the fuzzer.
$(SOURCES:.c=.o): ROLE = -fsanitize=fuzzer-no-link
tools/conf_reader.o: ROLE += -Dmain=conf_reader_main
tests/fuzz/%.o: ROLE = -Wall -Wextra -Wshadow -Wno-unused-parameter

%.o: %.c tests/fuzz/fuzz.mk
	mkdir -p $(@D) && $(CC) $(FLAGS) $(ROLE) $(CFLAGS) -MMD -MP -c -o $@ $<

.SECONDARY:
-include $(wildcard */*.d */*/*.d)
