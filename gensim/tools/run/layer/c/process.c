// The process as a whole: its registration with gensim, its forks, its loaders and its end.
#include "layer.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// The content of the file that shows gensim that a process runs. The file stays unless the process
// ends in the ordinary way.
typedef struct {
  int64_t busy_queues;
  char terminator[32]; // The name of the program's process that has sent it SIGTERM, if any has.
} process_state;

const char *session_folder = "";
static char running_file[PATH_ROOM];
static process_state *own_state; // The file, mapped. A fork has none until it registers.
static int registered_pid;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void lock(void) {
  pthread_mutex_lock(&mutex);
}

void unlock(void *unused) {
  (void)unused;
  pthread_mutex_unlock(&mutex);
}

static void go_on_as_parent(void) {
  unlock(NULL);
}

static void go_on_as_child(void) {
  own_state = NULL;
  unlock(NULL);
}

// Tells gensim of what no call can, by a folder of that name. Making one takes no memory and no
// descriptor.
void report_trouble(const char *name) {
  char path[PATH_ROOM];
  snprintf(path, sizeof path, "%s/%s", session_folder, name);
  mkdir(path, 0700);
}

// Names a process's file, unless it has ended. The name has the time of its start, as an id may be
// used again.
static bool name_running_file(char *path, const char *folder, int pid) {
  char about[1024] = "";
  snprintf(path, PATH_ROOM, "/proc/%d/stat", pid);
  int file = open(path, O_RDONLY | O_CLOEXEC);
  const char *field = read(file, about, sizeof about - 1) > 0 ? strrchr(about, ')') : NULL;
  close(file);
  bool is_alive = field && field[2] != 'Z';
  for (int place = 2; field && place < 22; place++)
    field = strchr(field + 1, ' ');
  snprintf(path, PATH_ROOM, "%s/running-%llu.%d", folder, field ? strtoull(field, NULL, 10) : 0,
           pid);
  return is_alive;
}

// The lock must be held.
static process_state *registered_state(void) {
  if (!own_state) {
    registered_pid = getpid();
    name_running_file(running_file, session_folder, registered_pid);
    int file = open(running_file, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0 || ftruncate(file, sizeof *own_state))
      give_up("cannot reach gensim");
    own_state = mmap(NULL, sizeof *own_state, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (own_state == MAP_FAILED)
      give_up("ran out of memory");
    close(file);
  }
  return own_state;
}

void register_process(void) {
  LOCKED;
  registered_state();
}

// The lock must be held.
void count_busy_queues(int more) {
  registered_state()->busy_queues += more;
}

void join_session(const char *folder) {
  session_folder = copy_of(folder, strlen(folder) + 1);
  pthread_atfork(lock, go_on_as_parent, go_on_as_child);
  map_repeats();
  register_process();
}

// After an exec, the file is that of the executable before, which was not cut short.
__attribute__((constructor)) static void unregister_former_executable(void) {
  const char *folder = getenv("GENSIM_SESSION");
  if (folder && *folder && name_running_file(running_file, folder, getpid()))
    unlink(running_file);
}

// A driver has the function by which a loader finds it in the same file as OpenCL's own.
static bool is_linked_to_driver(void) {
  Dl_info api, driver;
  void *first_call = dlsym(RTLD_DEFAULT, "clGetPlatformIDs");
  void *for_loader = dlsym(RTLD_DEFAULT, "clIcdGetPlatformIDsKHR");
  return first_call && for_loader && dladdr(first_call, &api) && dladdr(for_loader, &driver) &&
         api.dli_fbase == driver.dli_fbase;
}

__attribute__((constructor)) static void look_for_loader(void) {
  const char *folder = getenv("GENSIM_SESSION");
  if (folder && *folder && is_linked_to_driver()) {
    session_folder = folder;
    report_trouble("no-loader");
  }
  dlerror(); // The program is not to find a failed lookup there.
}

// Every process of the program has the layer, so this sees one of them end another.
EXPORTED int kill(pid_t pid, int number) {
  const char *folder = number == SIGTERM && pid > 0 ? getenv("GENSIM_SESSION") : NULL;
  char path[PATH_ROOM];
  if (folder && pid != getpid() && name_running_file(path, folder, pid)) {
    process_state told = {0};
    strncpy(told.terminator, program_invocation_short_name, sizeof told.terminator - 1);
    int file = open(path, O_WRONLY | O_CLOEXEC); // Only a process that uses OpenCL has one.
    if (file >= 0) {
      (void)!pwrite(file, told.terminator, sizeof told.terminator,
                    offsetof(process_state, terminator));
      close(file);
    }
  }
  return syscall(SYS_kill, pid, number);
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
  unlink(running_file);
}

// Workers of Python's multiprocessing end like this, without destructors, and are not cut short.
EXPORTED void _exit(int status) {
  leave_session();
  for (;;)
    syscall(SYS_exit_group, status);
}
