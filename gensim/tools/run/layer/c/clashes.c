// Finds where a call meets a command that has not ended, and tells gensim of both. Whether Beignet
// then goes wrong is for gensim to say.
#include "layer.h"

#include <sys/uio.h>
#include <unistd.h>

// Of one memory's uses that none follows. Beyond it the oldest reader is dropped.
enum { MAX_USES = 64 };

// A command's use of some bytes, for as long as a later call could clash with it.
struct use {
  use *next;
  step *command;
  const object *memory; // The one that the command was given, until that is freed.
  uint64_t start, end;
  bool writes;
};

static object host_memory = {.whole = &host_memory}; // Its ranges are addresses.

void add_clash(message *clashes, Conflict clash) {
  append(clashes, &clash, sizeof clash);
}

// Gives gensim's number for the call that is under way, with its line in a Python program.
int64_t place_of_call(const char *function, int64_t kernel) {
  MESSAGE(frames);
  append_python_stack(&frames);
  ANSWER answer =
      ASK(RegisterCallSite, .function = function, .kernel = kernel, .frames = span_of(&frames));
  return answer->call_site_number.number;
}

void tell_of_clashes(const message *clashes, const char *function, int64_t kernel) {
  FOR_EACH(const Conflict, clash, span_of(clashes)) {
    ERROR_CODE_OF(Conflict, .kind = clash->kind, .earlier = clash->earlier,
                  .later = place_of_call(function, kernel), .memory = clash->memory,
                  .has_destructor = clash->has_destructor, .keeps_order = clash->keeps_order,
                  .has_unsubmitted = clash->has_unsubmitted);
  }
}

static void drop_use(use **place) {
  use *gone = *place;
  *place = gone->next;
  drop_step(gone->command);
  free(gone);
}

// Holds a new use against an earlier one, and tells whether it can stand for that from now on.
static bool replaces(const use *later, bool is_copied, const use *earlier, message *clashes) {
  const step *own = later->command, *other = earlier->command;
  bool is_waiting = is_queued(other), is_same_queue = own->queue == other->queue;
  bool overlaps = later->start < earlier->end && earlier->start < later->end;
  bool overtakes = is_waiting && is_same_queue && may_overtake(own, other);
  if (is_waiting && overlaps && is_copied && earlier->writes)
    add_clash(clashes, (Conflict){.kind = "copies-early", .earlier = other->place});
  else if (overtakes && overlaps && !is_copied && own->queue->manner.is_in_order &&
           (later->writes || earlier->writes))
    add_clash(clashes, (Conflict){.kind = "overtakes",
                                  .earlier = other->place,
                                  .keeps_order = own->queue->manner.keeps_order});
  return is_same_queue && !overtakes && own->is_on_cpu == other->is_on_cpu &&
         own->was_queued >= is_waiting && later->memory == earlier->memory &&
         later->start <= earlier->start && later->end >= earlier->end &&
         later->writes >= earlier->writes;
}

// Notes a command's use of memory, which is the host's if it is NULL. The lock must be held.
// It tells whether the use is kept, as a later call could clash with it.
bool note_use(step *command, object *memory, MemoryAccess how, message *clashes) {
  object *whole = memory ? memory->whole : &host_memory;
  use fresh = {NULL, command, memory, how.start, how.end, how.writes};
  bool is_kept = !how.is_copied && !command->is_blocking &&
                 (command->was_queued || (!command->is_on_cpu && whole->traits.is_shared));
  use **oldest_reader = NULL;
  size_t count = 0;
  for (use **place = &whole->uses; *place;) {
    use *earlier = *place;
    if (has_ended(earlier->command) ||
        (earlier->command != command && replaces(&fresh, how.is_copied, earlier, clashes) &&
         is_kept)) {
      drop_use(place);
      continue;
    }
    count++;
    oldest_reader = !earlier->writes || !earlier->next ? place : oldest_reader;
    place = &earlier->next;
  }
  if (!is_kept)
    return false;
  if (count >= MAX_USES)
    drop_use(oldest_reader);
  fresh.next = whole->uses;
  whole->uses = duplicate_bytes(&fresh, sizeof fresh);
  kept_step(command);
  return true;
}

// For memory whose last reference has gone in a call of that function.
void check_freed(object *memory, const char *function) {
  MESSAGE(clashes);
  {
    LOCKED;
    for (use *each = memory->whole->uses; each; each = each->next) {
      const step *command = each->command;
      Conflict clash = {.earlier = command->place};
      if (each->memory == memory && command->is_on_cpu && is_queued(command)) {
        clash.kind = "frees-under-cpu";
      } else if (memory == memory->whole && !command->is_on_cpu && !has_ended(command)) {
        clash.kind = "frees-under-gpu";
        clash.memory = memory->token;
        clash.has_destructor = memory->has_destructor;
      }
      if (clash.kind)
        add_clash(&clashes, clash);
      if (each->memory == memory)
        each->memory = NULL;
    }
  }
  tell_of_clashes(&clashes, function, 0);
}

void forget_uses(object *memory) {
  LOCKED;
  while (memory->uses)
    drop_use(&memory->uses);
}

// For a command that has ended. The lock must be held.
void check_pattern(step *command, message *clashes) {
  span given = command->pattern;
  if (!given.data)
    return;
  // The program may have freed it, and this read then fails without a crash.
  char now[given.size];
  struct iovec here = {now, given.size}, there = {(void *)given.data, given.size};
  bool is_read = process_vm_readv(getpid(), &here, 1, &there, 1, 0) == (ssize_t)given.size;
  if (!is_read || memcmp(now, command->pattern_as_given, given.size))
    add_clash(clashes, (Conflict){.kind = "changes-pattern", .earlier = command->place});
  free(command->pattern_as_given);
  command->pattern = (span){0};
}
