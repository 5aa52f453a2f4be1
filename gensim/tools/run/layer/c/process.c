// Process-wide handling: registration with gensim, forks, OpenCL loaders and exit.
#include "layer.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// A process's "running" file is removed only if the process exits normally. It contains the name
// of the process in the program that sent this process SIGTERM, if any.
const char *session_folder = "";
static char running_file[PATH_CAPACITY];
static int registered_pid;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void lock(void) {
  pthread_mutex_lock(&mutex);
}

void unlock(void *unused) {
  (void)unused;
  pthread_mutex_unlock(&mutex);
}

static void unlock_after_fork(void) {
  unlock(NULL);
}

// Reports a problem that cannot be sent as a call, by creating a folder with this name for
// server.py to find. Creating a folder needs no memory and no file descriptor.
void create_problem_marker(const char *name) {
  char path[PATH_CAPACITY];
  snprintf(path, sizeof path, "%s/%s", session_folder, name);
  mkdir(path, 0700);
}

// Writes the path of a process's "running" file to `path`, and returns whether the process is
// alive. The name includes the start time, because a process id may be reused.
static bool running_file_path(char *path, const char *folder, int pid) {
  char stat_line[1024] = "";
  snprintf(path, PATH_CAPACITY, "/proc/%d/stat", pid);
  int file = open(path, O_RDONLY | O_CLOEXEC);
  const char *field =
      read(file, stat_line, sizeof stat_line - 1) > 0 ? strrchr(stat_line, ')') : NULL;
  close(file);
  bool is_alive = field && field[2] != 'Z';
  for (int field_index = 2; field && field_index < 22; field_index++)
    field = strchr(field + 1, ' ');
  snprintf(path, PATH_CAPACITY, "%s/running-%llu.%d", folder, field ? strtoull(field, NULL, 10) : 0,
           pid);
  return is_alive;
}

// Creates the "running" file. A forked child does so when it first connects or records a call.
void register_process(void) {
  LOCKED;
  if (registered_pid == getpid())
    return;
  registered_pid = getpid();
  running_file_path(running_file, session_folder, registered_pid);
  if (close(open(running_file, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)))
    fatal_error("cannot reach gensim");
}

void join_session(const char *folder) {
  session_folder = duplicate_bytes(folder, strlen(folder) + 1);
  pthread_atfork(lock, unlock_after_fork, unlock_after_fork);
  start_tracing();
  map_repeat_counters();
  register_process();
}

// After an exec, removes the previous executable's "running" file, because an exec is not an
// abnormal exit.
__attribute__((constructor)) static void unregister_former_executable(void) {
  const char *folder = getenv("GENSIM_SESSION");
  if (folder && *folder && running_file_path(running_file, folder, getpid()))
    unlink(running_file);
}

// Returns whether the program is linked directly to a driver. Only a driver defines
// clIcdGetPlatformIDsKHR in the same library as the OpenCL API.
static bool is_linked_to_driver(void) {
  Dl_info api, driver;
  void *api_function = dlsym(RTLD_DEFAULT, "clGetPlatformIDs");
  void *icd_function = dlsym(RTLD_DEFAULT, "clIcdGetPlatformIDsKHR");
  return api_function && icd_function && dladdr(api_function, &api) &&
         dladdr(icd_function, &driver) && api.dli_fbase == driver.dli_fbase;
}

__attribute__((constructor)) static void check_for_direct_link(void) {
  const char *folder = getenv("GENSIM_SESSION");
  if (folder && *folder && is_linked_to_driver()) {
    session_folder = folder;
    create_problem_marker("no-loader");
  }
  dlerror(); // Clear any failed lookup, so that the program's own dlerror() does not see it.
}

// Wraps kill() to record who sends SIGTERM. The layer is preloaded into every process of the
// program, so it sees one process terminate another.
EXPORTED int kill(pid_t pid, int signal_number) {
  const char *folder = signal_number == SIGTERM && pid > 0 ? getenv("GENSIM_SESSION") : NULL;
  char path[PATH_CAPACITY];
  if (folder && pid != getpid() && running_file_path(path, folder, pid)) {
    // Only a process that uses OpenCL has this file.
    int file = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    if (file >= 0) {
      (void)!write(file, program_invocation_short_name, strlen(program_invocation_short_name));
      close(file);
    }
  }
  return syscall(SYS_kill, pid, signal_number);
}

// Python wheels rename their copy of the loader, as in libOpenCL-1a2b3c4d.so.1.
bool is_loader(const char *path) {
  return strstr(path, "/libOpenCL.so") || strstr(path, "/libOpenCL-");
}

static int append_if_loader(struct dl_phdr_info *library, size_t size, void *names) {
  (void)size;
  if (is_loader(library->dlpi_name))
    append(names, &library->dlpi_name, sizeof library->dlpi_name);
  return 0;
}

// Makes every OpenCL loader in the process load the layer. A loader loads its layers only on its
// first platform call, which a library that receives an existing queue never makes. The system's
// loader is opened here too, because such a library may be loaded later.
void initialise_other_loaders(void) {
  dlopen("libOpenCL.so.1", RTLD_LAZY);
  MESSAGE(names);
  dl_iterate_phdr(append_if_loader, &names);
  for (size_t n = 0; n < names.size / sizeof(char *); n++) {
    void *loader = dlopen(((char **)names.data)[n], RTLD_LAZY | RTLD_NOLOAD);
    __typeof__(clGetPlatformIDs) *get_platforms = loader ? dlsym(loader, "clGetPlatformIDs") : NULL;
    if (get_platforms)
      get_platforms(0, NULL, &(cl_uint){0});
  }
}

__attribute__((destructor)) static void leave_session(void) {
  if (registered_pid != getpid())
    return;
  MESSAGE(names);
  dl_iterate_phdr(append_if_loader, &names);
  if (names.size / sizeof(char *) > (size_t)gensim_is_initialised)
    create_problem_marker("other-loader");
  unlink(running_file);
}

// Wraps _exit() so that it counts as a normal exit. Python's multiprocessing workers exit this way,
// without running destructors.
EXPORTED void _exit(int status) {
  leave_session();
  for (;;)
    syscall(SYS_exit_group, status);
}
