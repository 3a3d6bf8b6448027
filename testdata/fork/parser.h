extern int parsed_count;
extern char **parsed_words;

_Bool parse(int count, char **words, long a, long b, long c, long d, long e, long f) __asm__(
    "_ZN4llvm2cl23ParseCommandLineOptionsEiPKPKcNS_9StringRefEPNS_11raw_ostreamEPNS_3vfs10FileSystemES2_b");
