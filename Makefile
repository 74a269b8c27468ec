BUILD ?= build
CFLAGS ?= -O2 -g

PACKAGES := glib-2.0 jansson libelf libdw
PROJECT_FLAGS = -std=c11 -D_GNU_SOURCE -Wall -Wextra -pthread -Iinclude \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
LIBRARIES = $(shell pkg-config --libs $(PACKAGES)) -lZydis -liberty -lm -pthread

SOURCES := $(shell find tracer -name '*.c')
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

$(BUILD)/optally: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(OBJECTS:.o=.d)
