// The lines to gensim. A call borrows one that is idle, so each thread that waits has its own.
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
  struct stat about;
  return fstat(descriptor, &about) || !S_ISSOCK(about.st_mode) ? 0 : about.st_ino;
}

static connection *new_connection(void) {
  register_process();
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", session_folder);
  int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  while (connect(descriptor, (struct sockaddr *)&address, sizeof address))
    if (errno != EINTR)
      give_up("cannot reach gensim");
  connection fresh = {.descriptor = descriptor, .inode = inode_of(descriptor), .owner = getpid()};
  return copy_of(&fresh, sizeof fresh);
}

static connection *idle_connection(void) {
  LOCKED;
  connection *first = idle_connections;
  if (first)
    idle_connections = first->next;
  return first;
}

static connection *borrowed_connection(void) {
  for (connection *line; (line = idle_connection()); free(line)) {
    // The program may have closed it, and given its number to a file of its own.
    if (inode_of(line->descriptor) != line->inode)
      continue;
    if (line->owner == getpid())
      return line;
    close(line->descriptor); // It is the parent's.
  }
  return new_connection();
}

static void send_all(int descriptor, span bytes) {
  for (size_t done = 0; done < bytes.size;) {
    ssize_t count = send(descriptor, (char *)bytes.data + done, bytes.size - done, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR)
      give_up("cannot reach gensim");
    done += count > 0 ? count : 0;
  }
}

static void receive_all(int descriptor, void *place, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t count = recv(descriptor, (char *)place + done, size - done, 0);
    if (count == 0 || (count < 0 && errno != EINTR))
      give_up("got no answer from gensim");
    done += count > 0 ? count : 0;
  }
}

// Sends a message and waits for the answer, whose bytes are the caller's to free.
span round_trip(span question) {
  connection *line = borrowed_connection();
  MESSAGE(outgoing);
  append_number(&outgoing, question.size);
  append(&outgoing, question.data, question.size);
  send_all(line->descriptor, span_of(&outgoing));
  uint64_t size;
  receive_all(line->descriptor, &size, sizeof size);
  void *answer = allocated(size);
  receive_all(line->descriptor, answer, size);
  LOCKED;
  line->next = idle_connections;
  idle_connections = line;
  return (span){answer, size};
}
