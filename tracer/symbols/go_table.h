/* The function table that Go's runtime needs for itself, and that stripping therefore leaves. */
#ifndef SYMBOLS_GO_TABLE_H
#define SYMBOLS_GO_TABLE_H

#include "image.h"

/* Its functions as a GArray of Elf64_Sym, with their names in `names`. Empty before Go 1.18. */
GArray *go_table_read(const struct image *image, struct span *names);

#endif
