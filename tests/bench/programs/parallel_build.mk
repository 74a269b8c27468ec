# Compiles each of SOURCES, and keeps nothing.
.PHONY: all $(SOURCES)
all: $(SOURCES)

$(SOURCES):
	gcc -O2 -fpreprocessed -S $@ -o /dev/null
