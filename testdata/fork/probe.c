/* Stands for one of LLVM's tools. Its first argument says what to do. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "parser.h"

static pid_t loaded_in;
static int calls;
static char *first_block;

void *idle(void *unused) {
  for (;;) pause();
  return unused;
}

#ifdef CONSTANT_BYTES
const char constant[CONSTANT_BYTES] = {1};
#endif

#ifdef SANITIZED
void __asan_init(void) {}
#endif

__attribute__((constructor)) static void load(void) {
  loaded_in = getpid();
  /* Leaves holes in the heap, which any other use of it would move. */
  char *blocks[40];
  for (int at = 0; at < 40; at++) blocks[at] = malloc(24);
  for (int at = 1; at < 39; at++) free(blocks[at]);
  first_block = blocks[0];
#ifdef BEFORE_MAIN
  pthread_t thread;
  BEFORE_MAIN;
#endif
}

static void describe(char **words, char **variables) {
  char folder[4096], *blocks[40];
  for (int at = 0; at < 40; at++) blocks[at] = malloc(24);
  for (int at = 0; at < 40; at++) printf("block %td\n", blocks[at] - first_block);
  while (*words) printf("word [%s]\n", *words++);
  while (*variables) printf("variable %s\n", *variables++);
  printf("folder %s\nmask %o\n", getcwd(folder, sizeof folder), umask(0));
  printf("leads its group: %d\ncalls %d\n", getpgrp() == getpid(), ++calls);
  for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
    struct rlimit limit;
    getrlimit(resource, &limit);
    printf("limit %lu %lu\n", limit.rlim_cur, limit.rlim_max);
  }
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, NULL, &blocked);
  for (int number = 1; number < 32; number++) {
    struct sigaction action;
    sigaction(number, NULL, &action);
    printf("signal %d %p\n", sigismember(&blocked, number), (void *)action.sa_handler);
  }
  for (int file = 0; file < 256; file++) {
    struct stat status;
    if (fstat(file, &status) == 0)
      printf("file %d %o %o %d\n", file, status.st_mode, fcntl(file, F_GETFL), fcntl(file, F_GETFD));
  }
  for (int byte; (byte = getchar()) != EOF;) putchar(byte);
  fputs("LLVM ERROR: only a probe\n", stderr);
}

int main(int count, char **words, char **variables) {
#ifdef BEFORE_PARSING
  loaded_in = getpid();
  BEFORE_PARSING;
  if (!parse(count, words, 1, 2, 3, 4, 5, 6)) return 1;
  AFTER_PARSING;
  count = parsed_count, words = parsed_words;
#endif
  const char *task = count > 1 ? words[1] : "";
  int is_fork = loaded_in != getpid();
  if (!strcmp(task, "describe")) return describe(words, variables), 2;
  if (!strcmp(task, "crash") && is_fork) abort();
  if (!strcmp(task, "kill-server") && is_fork) kill(loaded_in, SIGKILL), pause();
  if (!strcmp(task, "hang")) idle(NULL);
  while (!strcmp(task, "flood")) printf("%4096s", "");
  printf(is_fork ? "forked" : "afresh");
  return 0;
}
