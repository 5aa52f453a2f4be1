// The socket connections to gensim. Each call borrows an idle connection, so every waiting thread
// has its own.
#include "layer.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

typedef struct connection {
  struct connection *next;
  int descriptor;
  ino_t inode;
  pid_t owner;
} connection;

static connection *idle_connections;

static ino_t inode_of(int descriptor) {
  struct stat file_info;
  return fstat(descriptor, &file_info) || !S_ISSOCK(file_info.st_mode) ? 0 : file_info.st_ino;
}

static connection *new_connection(void) {
  register_process();
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", session_folder);
  int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  while (connect(descriptor, (struct sockaddr *)&address, sizeof address))
    if (errno != EINTR)
      fatal_error("cannot reach gensim");
  connection opened = {.descriptor = descriptor, .inode = inode_of(descriptor), .owner = getpid()};
  return duplicate_bytes(&opened, sizeof opened);
}

static connection *pop_idle_connection(void) {
  LOCKED;
  connection *first = idle_connections;
  if (first)
    idle_connections = first->next;
  return first;
}

static connection *borrow_connection(void) {
  for (connection *candidate; (candidate = pop_idle_connection()); free(candidate)) {
    // The program may have closed the socket and reused its descriptor for another file.
    if (inode_of(candidate->descriptor) != candidate->inode)
      continue;
    if (candidate->owner == getpid())
      return candidate;
    close(candidate->descriptor); // The connection belongs to the parent process.
  }
  return new_connection();
}

static void send_all(int descriptor, span bytes) {
  for (size_t done = 0; done < bytes.size;) {
    ssize_t count = send(descriptor, (char *)bytes.data + done, bytes.size - done, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR)
      fatal_error("cannot reach gensim");
    done += count > 0 ? count : 0;
  }
}

static void receive_all(int descriptor, void *buffer, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t count = recv(descriptor, (char *)buffer + done, size - done, 0);
    if (count == 0 || (count < 0 && errno != EINTR))
      fatal_error("received no answer from gensim");
    done += count > 0 ? count : 0;
  }
}

static connection *send_on_idle_connection(span request) {
  connection *active = borrow_connection();
  MESSAGE(outgoing);
  append_number(&outgoing, request.size);
  append(&outgoing, request.data, request.size);
  send_all(active->descriptor, span_of(&outgoing));
  return active;
}

static void return_connection(connection *active) {
  LOCKED;
  active->next = idle_connections;
  idle_connections = active;
}

void send_without_answer(span request) {
  return_connection(send_on_idle_connection(request));
}

// Sends a request and waits for the answer. The caller must free the answer's bytes.
span round_trip(span request) {
  connection *active = send_on_idle_connection(request);
  uint64_t size;
  receive_all(active->descriptor, &size, sizeof size);
  void *answer = checked_calloc(size);
  receive_all(active->descriptor, answer, size);
  return_connection(active);
  return (span){answer, size};
}
