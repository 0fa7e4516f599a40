// Preloaded into Tine, this sets its wall clock CLOCK_AHEAD_SECONDS forward.
// Unlike libfaketime, it takes itself out of the environment, so Tine's commands run as they do in any other agent.
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long ahead;

__attribute__((constructor)) static void start(void) {
    const char *seconds = getenv("CLOCK_AHEAD_SECONDS");
    ahead = seconds ? atol(seconds) : 0;
    unsetenv("CLOCK_AHEAD_SECONDS");
    unsetenv("LD_PRELOAD");
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    int status = syscall(SYS_clock_gettime, clock, time);
    if (status == 0 && clock == CLOCK_REALTIME) {
        time->tv_sec += ahead;
    }
    return status;
}
