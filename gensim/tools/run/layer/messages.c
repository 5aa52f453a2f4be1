// Packs and unpacks the fields of a message, as protocol.py describes them.
#include "layer.h"

#include <unistd.h>

void give_up(const char *why) {
  leave_mark("gave-up"); // A shell may hide the status.
  fprintf(stderr, "gensim: the OpenCL layer %s, so the program cannot go on\n", why);
  _exit(125);
}

void *allocated(size_t size) {
  void *data = calloc(1, size ? size : 1);
  if (!data)
    give_up("ran out of memory");
  return data;
}

void *copy_of(const void *data, size_t size) {
  return memcpy(allocated(size), data, size);
}

void start_message(message *m) {
  m->data = m->small;
  m->room = sizeof m->small;
  m->size = 0;
  m->at = 0;
}

void end_message(message *m) {
  if (m->data != m->small)
    free(m->data);
}

static char *extend(message *m, size_t size) {
  if (m->size + size > m->room) {
    m->room = 2 * (m->size + size);
    char *larger = memcpy(allocated(m->room), m->data, m->size);
    end_message(m);
    m->data = larger;
  }
  m->size += size;
  return m->data + m->size - size;
}

void append(message *m, const void *data, size_t size) {
  if (size)
    memcpy(extend(m, size), data, size);
}

void put_span(message *m, span field) {
  uint64_t *words = (uint64_t *)extend(m, 16 + field.size / 8 * 8);
  words[0] = field.size;
  words[1 + field.size / 8] = 0;
  if (field.size)
    memcpy(words + 1, field.data, field.size);
}

void put_number(message *m, int64_t number) {
  put_span(m, (span){&number, sizeof number});
}

void put_text(message *m, const char *text) {
  put_span(m, (span){text, text ? strlen(text) : 0});
}

void begin_call(message *m, int place) {
  put_number(m, place);
  put_text(m, getenv("PYTEST_CURRENT_TEST"));
}

span take_span(message *m) {
  uint64_t *words = (uint64_t *)(m->data + m->at);
  if (m->at + 16 > m->size || m->at + 16 + *words / 8 * 8 > m->size)
    give_up("got no whole answer from gensim");
  m->at += 16 + *words / 8 * 8;
  return (span){words + 1, *words};
}

int64_t take_number(message *m) {
  return *(const int64_t *)take_span(m).data;
}

const char *take_text(message *m) {
  return take_span(m).data;
}
