// Sends a call to gensim, or recalls its answer, and ends the program where the answer says so.
#include "layer.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUCKET_BITS = 14, MAX_REMEMBERED = 1 << 16 };

// A question with its answer. It lasts for as long as it is remembered or in use.
typedef struct exchange {
  Answer answer; // It comes first, so that an answer leads back to its exchange.
  struct exchange *next;
  int holders;
  span question;
  void *bytes; // Those that the answer's fields point into.
} exchange;

static uint64_t *repeats;
static exchange *remembered_answers[1 << BUCKET_BITS];
static size_t remembered_count;

void map_repeats(void) {
  char path[PATH_ROOM];
  struct stat about;
  snprintf(path, sizeof path, "%s/repeats", session_folder);
  int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0 || fstat(file, &about))
    give_up("cannot reach gensim");
  repeats = mmap(NULL, about.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (repeats == MAP_FAILED)
    give_up("cannot reach gensim");
  close(file);
}

static exchange *sent(const message *question) {
  span bytes = round_trip(span_of(question));
  exchange *fresh = allocated(sizeof *fresh);
  fresh->holders = 1;
  fresh->bytes = (void *)bytes.data;
  take_Answer(&(message){.data = fresh->bytes, .size = bytes.size}, &fresh->answer);
  return fresh;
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
  return &remembered_answers[hash >> (64 - BUCKET_BITS)];
}

static const Answer *recalled(const message *question) {
  exchange **bucket = bucket_of(question);
  LOCKED;
  for (exchange *kept = *bucket; kept; kept = kept->next) {
    if (kept->question.size == question->size &&
        !memcmp(kept->question.data, question->data, question->size)) {
      if (kept->answer.counter) // Other processes count there too.
        __atomic_fetch_add(&repeats[kept->answer.counter], 1, __ATOMIC_RELAXED);
      __atomic_fetch_add(&kept->holders, 1, __ATOMIC_RELAXED);
      return &kept->answer;
    }
  }
  return NULL;
}

static void forget_answers(void) {
  for (size_t n = 0; n < 1 << BUCKET_BITS; n++) {
    while (remembered_answers[n]) {
      const Answer *answer = &remembered_answers[n]->answer;
      remembered_answers[n] = remembered_answers[n]->next;
      release(&answer);
    }
  }
  remembered_count = 0;
}

static const Answer *recalled_or_sent(const message *question) {
  const Answer *answer = recalled(question);
  if (answer)
    return answer;
  exchange *fresh = sent(question);
  LOCKED;
  if (fresh->answer.outdates_others || remembered_count == MAX_REMEMBERED)
    forget_answers();
  if (fresh->answer.may_remember) {
    exchange **bucket = bucket_of(question);
    fresh->question = (span){copy_of(question->data, question->size), question->size};
    fresh->holders++;
    fresh->next = *bucket;
    *bucket = fresh;
    remembered_count++;
  }
  return &fresh->answer;
}

const Answer *ask(const message *question) {
  // A count that threads may get wrong costs less than an exact one, and only a change matters.
  __atomic_store_n(&calls_made, __atomic_load_n(&calls_made, __ATOMIC_RELAXED) + 1,
                   __ATOMIC_RELAXED);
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
  exchange *held = (exchange *)*answer;
  if (!__atomic_sub_fetch(&held->holders, 1, __ATOMIC_ACQ_REL)) {
    free((void *)held->question.data);
    free(held->bytes);
    free(held);
  }
}

cl_int backend_returned(const char *function, cl_int status, int64_t kernel) {
  if (status)
    STATUS_OF(BackendReturned, .function = function, .status = status, .kernel = kernel);
  return status;
}
