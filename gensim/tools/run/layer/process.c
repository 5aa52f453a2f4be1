// The process as a whole: its registration with gensim, its forks, its loaders and its end.
#include "layer.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PATH_ROOM = 256 };

const char *session_folder = "";
// A folder that shows gensim that the process runs. It stays unless that ends in the ordinary way.
static char running_folder[PATH_ROOM];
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

// Tells gensim of what no call can, by a folder of that name. Making one takes no memory and no
// descriptor.
void report_trouble(const char *name) {
  char path[PATH_ROOM];
  snprintf(path, sizeof path, "%s/%s", session_folder, name);
  mkdir(path, 0700);
}

// The name has the time of the process's start, as an id may be used again.
static void name_running_folder(const char *folder) {
  char about[1024] = "";
  unsigned long long start = 0;
  int file = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
  const char *field = read(file, about, sizeof about - 1) > 0 ? strrchr(about, ')') : NULL;
  close(file);
  for (int place = 2; field && place < 22; place++)
    field = strchr(field + 1, ' ');
  if (field)
    start = strtoull(field, NULL, 10);
  snprintf(running_folder, sizeof running_folder, "%s/running-%llu.%d", folder, start,
           (int)getpid());
}

void register_process(void) {
  LOCKED;
  if (registered_pid != getpid()) {
    registered_pid = getpid();
    name_running_folder(session_folder);
    mkdir(running_folder, 0700);
  }
}

void join_session(const char *folder) {
  session_folder = copy_of(folder, strlen(folder) + 1);
  pthread_atfork(lock, unlock_after_fork, unlock_after_fork);
  connect_to_session();
  register_process();
}

// After an exec, the folder is that of the executable before, which was not cut short.
__attribute__((constructor)) static void unregister_former_executable(void) {
  const char *folder = getenv("GENSIM_SESSION");
  if (folder && *folder) {
    name_running_folder(folder);
    rmdir(running_folder);
  }
}

static int note_loader(struct dl_phdr_info *library, size_t size, void *names) {
  (void)size;
  if (strstr(library->dlpi_name, "/libOpenCL"))
    append(names, &library->dlpi_name, sizeof library->dlpi_name);
  return 0;
}

// A loader takes up its layers only at its first platform call, which a library that is handed a
// queue never makes. The system's loader is opened here, as such a library may be loaded later.
void wake_other_loaders(void) {
  dlopen("libOpenCL.so.1", RTLD_LAZY);
  MESSAGE(names);
  dl_iterate_phdr(note_loader, &names);
  for (size_t n = 0; n < names.size / sizeof(char *); n++) {
    void *loader = dlopen(((char **)names.data)[n], RTLD_LAZY | RTLD_NOLOAD);
    __typeof__(clGetPlatformIDs) *get = loader ? dlsym(loader, "clGetPlatformIDs") : NULL;
    if (get)
      get(0, NULL, &(cl_uint){0});
  }
}

__attribute__((destructor)) static void leave_session(void) {
  if (registered_pid != getpid())
    return;
  MESSAGE(names);
  dl_iterate_phdr(note_loader, &names);
  if (names.size / sizeof(char *) > (size_t)gensim_is_initialised)
    report_trouble("other-loader");
  rmdir(running_folder);
}

// Workers of Python's multiprocessing end like this, without destructors, and are not cut short.
EXPORTED void _exit(int status) {
  leave_session();
  for (;;)
    syscall(SYS_exit_group, status);
}
