// Sends calls to gensim and caches the answers. Ends the program if an answer requires it.
#include "layer.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUCKET_BITS = 14, MAX_CACHED_ANSWERS = 1 << 16 };

// A request and its answer. It is freed once it is neither cached nor in use.
typedef struct exchange {
  Answer answer; // Must be first, so that an Answer pointer can be cast to its exchange.
  struct exchange *next;
  int references;
  span request;
  void *bytes; // The received bytes, which the answer's fields point into.
} exchange;

static uint64_t *repeat_counters;
static exchange *cached_answers[1 << BUCKET_BITS];
static size_t cached_count;

// Maps the shared file in which the layer counts the calls that it answers from its cache.
void map_repeat_counters(void) {
  char path[PATH_CAPACITY];
  struct stat file_info;
  snprintf(path, sizeof path, "%s/repeats", session_folder);
  int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0 || fstat(file, &file_info))
    fatal_error("cannot reach gensim");
  repeat_counters = mmap(NULL, file_info.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (repeat_counters == MAP_FAILED)
    fatal_error("cannot reach gensim");
  close(file);
}

static exchange *send_request(const message *request) {
  span bytes = round_trip(span_of(request));
  exchange *received = checked_calloc(sizeof *received);
  received->references = 1;
  received->bytes = (void *)bytes.data;
  take_Answer(&(message){.data = received->bytes, .size = bytes.size}, &received->answer);
  return received;
}

static void end_program_if_required(const Answer *answer) {
  if (answer->exit_status)
    exit(answer->exit_status);
  if (answer->signal) {
    signal(answer->signal, SIG_DFL); // PoCL catches SIGFPE, and Beignet does not.
    raise(answer->signal);
    _exit(128 + answer->signal);
  }
}

static exchange **bucket_of(const message *request) {
  uint64_t hash = 0;
  for (size_t offset = 0; offset < request->size; offset += 8)
    hash = (hash ^ *(uint64_t *)(request->data + offset)) * 0x9e3779b97f4a7c15 + (hash >> 29);
  return &cached_answers[hash >> (64 - BUCKET_BITS)];
}

static const Answer *find_cached_answer(const message *request) {
  exchange **bucket = bucket_of(request);
  LOCKED;
  for (exchange *cached = *bucket; cached; cached = cached->next) {
    if (cached->request.size == request->size &&
        !memcmp(cached->request.data, request->data, request->size)) {
      if (cached->answer.counter) // The counters are shared with other processes.
        __atomic_fetch_add(&repeat_counters[cached->answer.counter], 1, __ATOMIC_RELAXED);
      __atomic_fetch_add(&cached->references, 1, __ATOMIC_RELAXED);
      return &cached->answer;
    }
  }
  return NULL;
}

static void clear_cache(void) {
  for (size_t n = 0; n < 1 << BUCKET_BITS; n++) {
    while (cached_answers[n]) {
      const Answer *answer = &cached_answers[n]->answer;
      cached_answers[n] = cached_answers[n]->next;
      release_answer(&answer);
    }
  }
  cached_count = 0;
}

static const Answer *get_answer(const message *request) {
  const Answer *answer = find_cached_answer(request);
  if (answer)
    return answer;
  exchange *received = send_request(request);
  LOCKED;
  if (received->answer.clears_cache || cached_count == MAX_CACHED_ANSWERS)
    clear_cache();
  if (received->answer.is_cacheable) {
    exchange **bucket = bucket_of(request);
    received->request = (span){duplicate_bytes(request->data, request->size), request->size};
    received->references++;
    received->next = *bucket;
    *bucket = received;
    cached_count++;
  }
  return &received->answer;
}

// Returns gensim's number for the place in the program that made the current call.
int64_t current_location(void) {
  MESSAGE(frames);
  append_python_stack(&frames);
  if (!frames.size)
    return native_location();
  ANSWER answer = ASK(RegisterLocation, .frames = span_of(&frames));
  return answer->assigned_number.number;
}

const Answer *ask(const message *request) {
  const Answer *answer = get_answer(request);
  int64_t location = answer->findings.size ? current_location() : 0;
  FOR_EACH(const uint64_t, finding, answer->findings) {
    ERROR_CODE_OF(LocateFinding, .finding = *finding, .location = location);
  }
  end_program_if_required(answer);
  return answer;
}

void release_answer(const Answer **answer) {
  exchange *owner = (exchange *)*answer;
  if (!__atomic_sub_fetch(&owner->references, 1, __ATOMIC_ACQ_REL)) {
    free((void *)owner->request.data);
    free(owner->bytes);
    free(owner);
  }
}

// Reports the backend's error code to gensim unless it is CL_SUCCESS, and returns the code.
cl_int report_backend_error(const char *function, cl_int status, int64_t kernel) {
  if (status)
    ERROR_CODE_OF(BackendReturned, .function = function, .status = status, .kernel = kernel);
  return status;
}
