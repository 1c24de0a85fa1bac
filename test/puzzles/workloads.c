/* In each workload one call among many is slow, or fails, for a planted reason. record.sh and test/guest trace them. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/fs.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char buffer[4096];

static void run_as(const char *name, int cpu) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(cpu, &cpus);
  sched_setaffinity(0, sizeof cpus, &cpus);
  prctl(PR_SET_NAME, name);
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

/* Every sleep ends on time, but once a real-time task has the CPU. */
static void starved(void) {
  int start[2];
  pipe(start);
  if (fork() == 0) {
    struct sched_param priority = {.sched_priority = 10};
    run_as("cpu-hog", 1);
    sched_setscheduler(0, SCHED_FIFO, &priority);
    read(start[0], buffer, 1);
    poll(NULL, 0, 3);
    for (double end = seconds() + 0.12; seconds() < end;) continue;
    _exit(0);
  }
  run_as("metronome", 1);
  for (int beat = 0; beat < 10; beat++) {
    if (beat == 6) write(start[1], buffer, 1);
    usleep(10000);
  }
}

/* One read finds its page gone from the cache. */
static void evicted(void) {
  int fd = open("/mnt/table", O_RDWR | O_CREAT, 0600);
  write(fd, buffer, sizeof buffer);
  fsync(fd);
  run_as("scanner", 0);
  for (int turn = 0; turn < 12; turn++) {
    if (turn == 7) posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    pread(fd, buffer, 100, 0);
  }
}

/* One flock meets a holder that sleeps. */
static void flocked(void) {
  int start[2], held[2];
  pipe(start);
  pipe(held);
  if (fork() == 0) {
    int fd = open("/mnt/spool", O_RDWR | O_CREAT, 0600);
    run_as("archiver", 1);
    read(start[0], buffer, 1);
    flock(fd, LOCK_EX);
    write(held[1], buffer, 1);
    usleep(80000);
    flock(fd, LOCK_UN);
    _exit(0);
  }
  int fd = open("/mnt/spool", O_RDWR | O_CREAT, 0600);
  run_as("mailer", 0);
  for (int turn = 0; turn < 8; turn++) {
    if (turn == 5) write(start[1], buffer, 1), read(held[0], buffer, 1);
    flock(fd, LOCK_EX);
    flock(fd, LOCK_UN);
  }
}

/* One send goes to a socket whose peer has closed. */
static void hungup(void) {
  int open_pair[2], closed_pair[2];
  socketpair(AF_UNIX, SOCK_STREAM, 0, open_pair);
  socketpair(AF_UNIX, SOCK_STREAM, 0, closed_pair);
  close(closed_pair[1]);
  run_as("sender", 0);
  for (int turn = 0; turn < 8; turn++) send(turn == 4 ? closed_pair[0] : open_pair[0], buffer, 10, MSG_NOSIGNAL);
}

/* One of the folders to remove is not empty. */
static void occupied(void) {
  char name[] = "/mnt/0";
  for (name[5] = '0'; name[5] < '6'; name[5]++) mkdir(name, 0700);
  mkdir("/mnt/3/inside", 0700);
  run_as("cleaner", 0);
  for (name[5] = '0'; name[5] < '6'; name[5]++) rmdir(name);
}

/* One small write waits for the file's lock, which a large one holds. */
static void appended(void) {
  static char large[48 << 20];
  int start[2], fd = open("/mnt/journal", O_RDWR | O_CREAT, 0600);
  pipe(start);
  if (fork() == 0) {
    run_as("archiver", 1);
    read(start[0], buffer, 1);
    write(fd, large, sizeof large);
    _exit(0);
  }
  run_as("logger", 0);
  for (int turn = 0; turn < 10; turn++) {
    if (turn == 6) write(start[1], buffer, 1), usleep(30000);
    pwrite(fd, buffer, 100, 0);
  }
}

/* The kernel queues a work item on each CPU, and once a real-time task keeps one of them from starting. */
static void refreshed(void) {
  int start[2], fd = open("/proc/sys/vm/stat_refresh", O_WRONLY);
  pipe(start);
  if (fork() == 0) {
    run_as("mixer", 1);
    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){10});
    read(start[0], buffer, 1);
    for (double until = seconds() + 0.8; seconds() < until;) continue;
    _exit(0);
  }
  run_as("monitor", 0);
  for (int turn = 0; turn < 10; turn++) {
    if (turn == 6) write(start[1], buffer, 1);
    usleep(30000);
    pwrite(fd, "1", 1, 0);
  }
}

static void polled(void) {
  for (int turn = 0; turn < 1005000; turn++) poll(NULL, 0, turn == 1000000 ? 800 : 0);
}

/* One call asks for more descriptors than a task may have. */
static void refused(void) {
  for (int turn = 0; turn < 40; turn++) poll(NULL, turn == 20 ? 1 << 30 : 0, 0);
}

// A good seek to 3 GiB, whose result is negative as an int, and then one that fails.
static void sought(void) {
  int fd = open("/tmp/sought", O_RDWR | O_CREAT, 0600);
  lseek(fd, 3L << 30, SEEK_SET);
  lseek(fd, -1, SEEK_SET);
}

// A program whose time goes to a child, which waits for a file lock that an outsider keeps while it sleeps.
static void blocked(void) {
  int outsider = open("/tmp/blocked", O_RDWR | O_CREAT, 0600);
  flock(outsider, LOCK_EX);
  if (fork() == 0) {
    run_as("keeper", 1);
    for (int turn = 0; turn < 30; turn++) usleep(20000);
    _exit(0);
  }
  close(outsider);
  if (fork() == 0) {
    run_as("wanter", 0);
    flock(open("/tmp/blocked", O_RDWR), LOCK_EX);
    _exit(0);
  }
}

// The writer holds the lock of the file's position, and waits for /mnt to thaw. The freezer needs that lock first.
static void deadlocked(void) {
  int file = open("/mnt/frozen", O_RDWR | O_CREAT, 0600), mount = open("/mnt", O_RDONLY);
  ioctl(mount, FIFREEZE, 0);
  if (fork() == 0) {
    run_as("writer", 0);
    write(file, buffer, 1);
    _exit(0);
  }
  run_as("freezer", 1);
  usleep(200000);
  lseek(file, 0, SEEK_SET);
  ioctl(mount, FITHAW, 0);
}

int main(int argc, char **argv) {
  if (strcmp(argv[1], "starved") == 0) starved();
  if (strcmp(argv[1], "evicted") == 0) evicted();
  if (strcmp(argv[1], "flocked") == 0) flocked();
  if (strcmp(argv[1], "hungup") == 0) hungup();
  if (strcmp(argv[1], "occupied") == 0) occupied();
  if (strcmp(argv[1], "appended") == 0) appended();
  if (strcmp(argv[1], "refreshed") == 0) refreshed();
  if (strcmp(argv[1], "polled") == 0) polled();
  if (strcmp(argv[1], "refused") == 0) refused();
  if (strcmp(argv[1], "blocked") == 0) blocked();
  if (strcmp(argv[1], "deadlocked") == 0) deadlocked();
  if (strcmp(argv[1], "sought") == 0) sought();
  while (wait(NULL) > 0) continue;
}
