// Writable code of each length up to 40 bytes has each of its bytes changed in turn, from cld to
// cmc and back. That is 1 + 2 + ... + 40 = 820 changes, and as many calls again of the plain code.
// check fast: -f call_it => calls=1640 mnemonic:cmc=820
#include "../generate.h"

enum { LONGEST = 40, SPACING = 64, CLD = 0xfc, CMC = 0xf5, RET = 0xc3 };

int main(void)
{
    unsigned char *code = map_anonymous(PAGE, RWX, MAP_PRIVATE);
    for (int length = 1; length <= LONGEST; length++, code += SPACING) {
        memset(code, CLD, length);
        code[length] = RET;
        for (int at = 0; at < length; at++) {
            call_it(code);
            code[at] = CMC;
            call_it(code);
            code[at] = CLD;
        }
    }
}
