// Packs and unpacks the fields of a message, as protocol.py describes them.
#include "layer.h"

#include <unistd.h>

void give_up(const char *why) {
  report_trouble("gave-up"); // A shell may hide the status.
  fprintf(stderr, "gensim: the OpenCL layer %s, so the program cannot go on\n", why);
  _exit(125);
}

static void *or_give_up(void *data) {
  if (!data)
    give_up("ran out of memory");
  return data;
}

void *allocated(size_t size) {
  return or_give_up(calloc(1, size ? size : 1));
}

// Every command makes one, and glibc's calloc would wait for a lock that the host's threads take.
void *copy_of(const void *data, size_t size) {
  return memcpy(or_give_up(malloc(size ? size : 1)), data, size);
}

void start_message(message *empty) {
  empty->data = empty->small;
  empty->room = sizeof empty->small;
  empty->size = 0;
  empty->taken = 0;
}

void end_message(message *used) {
  if (used->data != used->small)
    free(used->data);
}

static char *extend(message *outgoing, size_t size) {
  if (outgoing->size + size > outgoing->room) {
    outgoing->room = 2 * (outgoing->size + size);
    char *larger = memcpy(allocated(outgoing->room), outgoing->data, outgoing->size);
    end_message(outgoing);
    outgoing->data = larger;
  }
  outgoing->size += size;
  return outgoing->data + outgoing->size - size;
}

void append(message *outgoing, const void *data, size_t size) {
  if (size)
    memcpy(extend(outgoing, size), data, size);
}

// With its NUL, as one of several texts.
void append_text(message *outgoing, const char *text) {
  append(outgoing, text, strlen(text) + 1);
}

void put_span(message *outgoing, span field) {
  uint64_t *words = (uint64_t *)extend(outgoing, 16 + field.size / 8 * 8);
  words[0] = field.size;
  words[1 + field.size / 8] = 0;
  if (field.size)
    memcpy(words + 1, field.data, field.size);
}

void put_number(message *outgoing, int64_t number) {
  append(outgoing, &number, sizeof number);
}

void put_text(message *outgoing, const char *text) {
  put_span(outgoing, (span){text, text ? strlen(text) : 0});
}

void begin_call(message *outgoing, int place) {
  put_number(outgoing, place);
  put_text(outgoing, getenv("PYTEST_CURRENT_TEST"));
}

static const void *take(message *incoming, size_t size) {
  if (size > incoming->size - incoming->taken)
    give_up("got no whole answer from gensim");
  incoming->taken += size;
  return incoming->data + incoming->taken - size;
}

int64_t take_number(message *incoming) {
  return *(const int64_t *)take(incoming, sizeof(int64_t));
}

void take_triple(message *incoming, size_t (*triple)[3]) {
  for (int axis = 0; axis < 3; axis++)
    (*triple)[axis] = take_number(incoming);
}

span take_span(message *incoming) {
  size_t size = take_number(incoming);
  return (span){take(incoming, size + 8 - size % 8), size};
}

const char *take_text(message *incoming) {
  return take_span(incoming).data;
}
