// Encodes and decodes the fields of a message, in the format that protocol.py describes.
#include "layer.h"

#include <unistd.h>

void fatal_error(const char *reason) {
  create_problem_marker("gave-up"); // A shell may hide the exit status from gensim.
  fprintf(stderr, "gensim: the OpenCL layer %s, so the program cannot continue\n", reason);
  _exit(125);
}

static void *require_allocation(void *data) {
  if (!data)
    fatal_error("ran out of memory");
  return data;
}

void *checked_calloc(size_t size) {
  return require_allocation(calloc(1, size ? size : 1));
}

// Uses malloc because every command makes a copy, and glibc's calloc would wait for a lock that the
// backend's threads take.
void *duplicate_bytes(const void *data, size_t size) {
  return memcpy(require_allocation(malloc(size ? size : 1)), data, size);
}

void init_message(message *buffer) {
  buffer->data = buffer->inline_storage;
  buffer->capacity = sizeof buffer->inline_storage;
  buffer->size = 0;
  buffer->bytes_read = 0;
}

void free_message(message *buffer) {
  if (buffer->data != buffer->inline_storage)
    free(buffer->data);
}

static char *extend(message *outgoing, size_t size) {
  if (outgoing->size + size > outgoing->capacity) {
    outgoing->capacity = 2 * (outgoing->size + size);
    char *larger = memcpy(checked_calloc(outgoing->capacity), outgoing->data, outgoing->size);
    free_message(outgoing);
    outgoing->data = larger;
  }
  outgoing->size += size;
  return outgoing->data + outgoing->size - size;
}

void append(message *outgoing, const void *data, size_t size) {
  if (size)
    memcpy(extend(outgoing, size), data, size);
}

// Appends a string with its terminating NUL, which separates it from the next string.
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

void begin_call(message *outgoing, int call_index) {
  put_number(outgoing, call_index);
  put_text(outgoing, getenv("PYTEST_CURRENT_TEST"));
}

static const void *take(message *incoming, size_t size) {
  if (size > incoming->size - incoming->bytes_read)
    fatal_error("received an incomplete answer from gensim");
  incoming->bytes_read += size;
  return incoming->data + incoming->bytes_read - size;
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
