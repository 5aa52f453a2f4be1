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

enum { BUCKET_BITS = 14, MOST_REMEMBERED = 1 << 16 };

typedef struct exchange {
  Answer answer; // It comes first, so that an answer leads back to its exchange.
  struct exchange *next;
  int holders;
  span question;
  void *bytes; // Those that the answer's fields point into.
} exchange;

static struct sockaddr_un address = {.sun_family = AF_UNIX};
static uint64_t *repeats;
static exchange *memory[1 << BUCKET_BITS];
static size_t remembered;

void open_line(void) {
  char path[sizeof address.sun_path + 1];
  struct stat about;
  snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", session_folder);
  snprintf(path, sizeof path, "%s/repeats", session_folder);
  int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0 || fstat(file, &about))
    give_up("cannot reach gensim");
  repeats = mmap(NULL, about.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (repeats == MAP_FAILED)
    give_up("cannot reach gensim");
  close(file);
}

// A connection for each call needs no care for threads or forks.
static exchange *sent(const message *question) {
  leave_sign();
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
  it->holders = 1;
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

static const Answer *recalled(const message *question) {
  exchange **bucket = bucket_of(question);
  LOCKED;
  for (exchange *it = *bucket; it; it = it->next) {
    if (it->question.size == question->size &&
        !memcmp(it->question.data, question->data, question->size)) {
      if (it->answer.counter) // Other processes count there too.
        __atomic_fetch_add(&repeats[it->answer.counter], 1, __ATOMIC_RELAXED);
      __atomic_fetch_add(&it->holders, 1, __ATOMIC_RELAXED);
      return &it->answer;
    }
  }
  return NULL;
}

static void forget_answers(void) {
  for (size_t n = 0; n < 1 << BUCKET_BITS; n++) {
    while (memory[n]) {
      const Answer *answer = &memory[n]->answer;
      memory[n] = memory[n]->next;
      release(&answer);
    }
  }
  remembered = 0;
}

static const Answer *recalled_or_sent(const message *question) {
  const Answer *answer = recalled(question);
  if (answer)
    return answer;
  exchange *it = sent(question);
  LOCKED;
  if (it->answer.outdates_others || remembered == MOST_REMEMBERED)
    forget_answers();
  if (it->answer.may_remember) {
    exchange **bucket = bucket_of(question);
    it->question = (span){copy_of(question->data, question->size), question->size};
    it->holders++;
    it->next = *bucket;
    *bucket = it;
    remembered++;
  }
  return &it->answer;
}

const Answer *ask(const message *question) {
  const Answer *answer = recalled_or_sent(question);
  if (answer->finding) {
    MESSAGE(frames);
    append_python_stack(&frames);
    if (frames.size)
      STATUS_OF(Locate, .finding = answer->finding, .frames = span_of(&frames));
  }
  end_if_told(answer);
  return answer;
}

void release(const Answer **answer) {
  exchange *it = (exchange *)*answer;
  if (!__atomic_sub_fetch(&it->holders, 1, __ATOMIC_ACQ_REL)) {
    free((void *)it->question.data);
    free(it->bytes);
    free(it);
  }
}

cl_int host_returned(const char *function, cl_int status, int64_t kernel) {
  if (status)
    STATUS_OF(HostReturned, .function = function, .status = status, .kernel = kernel);
  return status;
}
