// Sends a call to gensim, or recalls its answer, and ends the program where the answer says so.
#include "layer.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { BUCKET_BITS = 14, MOST_REMEMBERED = 1 << 16, PATH_ROOM = 256 };

typedef struct exchange {
  Answer answer; // It comes first, so that an answer leads back to its exchange.
  struct exchange *next;
  bool is_remembered;
  span question;
  void *bytes; // Those that the answer's fields point into.
} exchange;

const char *session_folder = "";
static struct sockaddr_un address = {.sun_family = AF_UNIX};
static uint64_t *repeats;
// Entries are only ever added, so threads and forks need no lock.
static exchange *memory[1 << BUCKET_BITS];
static size_t remembered;

// A process's sign stays in the session's folder unless it ends in the ordinary way.
static const char *own_sign(char path[static PATH_ROOM]) {
  snprintf(path, PATH_ROOM, "%s/running-%d", session_folder, (int)getpid());
  return path;
}

__attribute__((destructor)) static void leave_session(void) {
  char path[PATH_ROOM];
  if (repeats)
    unlink(own_sign(path));
}

void join_session(const char *folder) {
  char path[PATH_ROOM];
  struct stat about;
  session_folder = copy_of(folder, strlen(folder) + 1);
  snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", folder);
  snprintf(path, sizeof path, "%s/repeats", folder);
  int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0 || fstat(file, &about))
    give_up("cannot reach gensim");
  repeats = mmap(NULL, about.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (repeats == MAP_FAILED)
    give_up("cannot reach gensim");
  close(file);
  close(open(own_sign(path), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
}

// A connection for each call needs no care for threads or forks.
static exchange *sent(const message *question) {
  int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  while (connect(line, (struct sockaddr *)&address, sizeof address))
    if (errno != EINTR)
      give_up("cannot reach gensim");
  for (size_t done = 0; done < question->size;) {
    ssize_t count = send(line, question->data + done, question->size - done, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR)
      give_up("cannot reach gensim");
    done += count > 0 ? count : 0;
  }
  shutdown(line, SHUT_WR);

  MESSAGE(incoming);
  char chunk[4096];
  for (;;) {
    ssize_t count = read(line, chunk, sizeof chunk);
    if (count > 0)
      append(&incoming, chunk, count);
    else if (count == 0 || errno != EINTR)
      break;
  }
  close(line);
  exchange *it = allocated(sizeof *it);
  it->bytes = copy_of(incoming.data, incoming.size);
  take_answer(&(message){.data = it->bytes, .size = incoming.size}, &it->answer);
  return it;
}

static void end_if_told(const Answer *answer) {
  if (answer->exit_status)
    exit(answer->exit_status);
  if (answer->signal) {
    signal(answer->signal, SIG_DFL); // PoCL catches SIGFPE, and Beignet does not.
    raise(answer->signal);
    _exit(128 + answer->signal);
  }
}

static exchange **bucket_of(const message *question) {
  uint64_t hash = 0;
  for (size_t at = 0; at < question->size; at += 8)
    hash = (hash ^ *(uint64_t *)(question->data + at)) * 0x9e3779b97f4a7c15 + (hash >> 29);
  return &memory[hash >> (64 - BUCKET_BITS)];
}

static const Answer *recalled_or_sent(const message *question) {
  exchange **bucket = bucket_of(question);
  for (exchange *it = __atomic_load_n(bucket, __ATOMIC_ACQUIRE); it; it = it->next) {
    if (it->question.size == question->size &&
        !memcmp(it->question.data, question->data, question->size)) {
      if (it->answer.counter)
        __atomic_fetch_add(&repeats[it->answer.counter], 1, __ATOMIC_RELAXED);
      return &it->answer;
    }
  }
  exchange *it = sent(question);
  if (it->answer.may_remember &&
      __atomic_fetch_add(&remembered, 1, __ATOMIC_RELAXED) < MOST_REMEMBERED) {
    it->is_remembered = true;
    it->question = (span){copy_of(question->data, question->size), question->size};
    PUSH(bucket, it);
  }
  return &it->answer;
}

const Answer *ask(const message *question) {
  const Answer *answer = recalled_or_sent(question);
  if (answer->finding) {
    MESSAGE(frames);
    append_python_stack(&frames);
    if (frames.size)
      STATUS_OF(Locate, .finding = answer->finding, .frames = {frames.data, frames.size});
  }
  end_if_told(answer);
  return answer;
}

void release(const Answer **answer) {
  exchange *it = (exchange *)*answer;
  if (!it->is_remembered) {
    free(it->bytes);
    free(it);
  }
}

cl_int host_returned(const char *function, cl_int status, int64_t kernel) {
  if (status)
    STATUS_OF(HostReturned, .function = function, .status = status, .kernel = kernel);
  return status;
}
