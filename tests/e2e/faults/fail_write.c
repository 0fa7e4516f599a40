// Preloaded into a process, this fails its FAIL_AT'th write or sync of a file with the error FAIL_WITH.
// With FAIL_WITH=0 the process is killed there instead.
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int left, error;

__attribute__((constructor)) static void start(void) {
  left = atoi(getenv("FAIL_AT"));
  error = atoi(getenv("FAIL_WITH"));
  unsetenv("LD_PRELOAD");
}

static int fails(int fd) {
  struct stat file;
  if (fd <= 2 || fstat(fd, &file) || !(S_ISREG(file.st_mode) || S_ISDIR(file.st_mode))) return 0;
  if (__atomic_sub_fetch(&left, 1, __ATOMIC_SEQ_CST)) return 0;
  syscall(SYS_write, 2, "(INJECTED)\n", 11);
  if (!error) kill(getpid(), SIGKILL);
  errno = error;
  return 1;
}

ssize_t write(int fd, const void *bytes, size_t size) { return fails(fd) ? -1 : syscall(SYS_write, fd, bytes, size); }
ssize_t pwrite64(int fd, const void *bytes, size_t size, off64_t at) {
  return fails(fd) ? -1 : syscall(SYS_pwrite64, fd, bytes, size, at);
}
int fsync(int fd) { return fails(fd) ? -1 : syscall(SYS_fsync, fd); }
int fdatasync(int fd) { return fails(fd) ? -1 : syscall(SYS_fdatasync, fd); }
