# Each target is a shell and three tools, all of which end at once.
TARGETS := $(shell seq 30)

.PHONY: all $(TARGETS)
all: $(TARGETS)

$(TARGETS):
	seq $@ | sort -r | cksum
