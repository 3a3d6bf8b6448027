/* Stands for LLVM's parser of options, in a shared library. */
#include "parser.h"

int parsed_count;
char **parsed_words;

_Bool parse(int count, char **words, long a, long b, long c, long d, long e, long f) {
  parsed_count = count, parsed_words = words;
  return a == 1 && b == 2 && c == 3 && d == 4 && e == 5 && f == 6;
}
