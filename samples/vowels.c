/* A program for ci_gate.sh to watch. With -DREGRESSION it has the kind of slip that tests pass and
 * a noisy timer misses: it searches a string where it used to look in a table. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static bool is_vowel(unsigned char letter)
{
#ifdef REGRESSION
    return strchr("aeiou", letter) != NULL;
#else
    static const bool vowels[256] = {['a'] = 1, ['e'] = 1, ['i'] = 1, ['o'] = 1, ['u'] = 1};
    return vowels[letter];
#endif
}

int count_vowels(const char *text);

__attribute__((noinline)) int count_vowels(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += is_vowel((unsigned char)*text);
    return count;
}

int main(int argc, char **argv)
{
    const char *text = argc > 1 ? argv[1] : "the quick brown fox jumps over the lazy dog";
    printf("%d vowels\n", count_vowels(text));
}
