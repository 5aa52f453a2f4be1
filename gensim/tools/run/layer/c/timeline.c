// The one model of time: what each command waits for, and which ones the program has seen end. The
// host's own progress plays no part. The lock must be held for all of these functions.
#include "layer.h"

static uint64_t last_serial, last_search;
static size_t unset_user_events;

static step *popped(message *stack) {
  return stack->size ? *(step **)(stack->data + (stack->size -= sizeof(step *))) : NULL;
}

static void push(message *stack, step *entry) {
  append(stack, &entry, sizeof entry);
}

// Puts what a command waits for on the stack of a search, unless that has been there.
static void push_awaited(message *stack, const step *command) {
  FOR_EACH(step *, awaited, command->awaited) {
    if ((*awaited)->search != last_search)
      push(stack, *awaited);
    (*awaited)->search = last_search;
  }
}

step *kept_step(step *command) {
  command->holders++;
  return command;
}

// A command that waits for others is held by its queue, so those have been dropped before this.
void drop_step(step *command) {
  if (command && !--command->holders)
    free(command);
}

static bool is_over(const step *command) {
  return command->has_ended || (command->queue && command->serial <= command->queue->finished);
}

// Whether it waits for a user event that has not been set, if only through other commands.
static bool is_held(const step *command) {
  MESSAGE(stack);
  last_search++;
  for (const step *next = command; unset_user_events && next; next = popped(&stack)) {
    if (is_over(next))
      continue;
    if (!next->queue)
      return true;
    push_awaited(&stack, next);
    for (step *earlier = next->waits_for_all ? next->queue->first_waiting : NULL;
         earlier && earlier->serial < next->serial; earlier = earlier->next)
      push_awaited(&stack, earlier);
  }
  return false;
}

bool has_held_command(const timeline *queue) {
  return is_held(&(step){.queue = (timeline *)queue, .serial = UINT64_MAX, .waits_for_all = true});
}

// Whether Beignet may have neither carried it out yet, nor handed it to the GPU.
bool is_queued(const step *command) {
  if (!command->was_queued || is_over(command))
    return false;
  if (!command->queue->manner.has_thread)
    return is_held(command);
  return command->is_on_cpu || command->serial > command->queue->submitted;
}

bool has_ended(const step *command) {
  if (is_over(command))
    return true;
  if (!command->queue || is_queued(command))
    return false;
  // With no thread, the call that sets a user event carries out what waited for it.
  return command->serial <= command->queue->gpu_ended ||
         (command->was_queued && !command->queue->manner.has_thread);
}

bool has_unsubmitted_command(const timeline *queue) {
  for (const step *each = queue->first_waiting; each; each = each->next)
    if (each->serial > queue->submitted && is_queued(each))
      return true;
  return false;
}

// Whether a command ends no sooner than another. The GPU ends its work in the order that it got it.
static bool ends_after(const step *command, const step *other) {
  if (!command->queue || command->queue != other->queue || command->serial <= other->serial)
    return command == other;
  return command->waits_for_all || (!command->is_on_cpu && !other->was_queued);
}

// Whether a command cannot start before another has ended, by the events alone.
static bool waits_for(const step *command, const step *other) {
  MESSAGE(stack);
  last_search++;
  for (const step *next = command; next; next = popped(&stack)) {
    if ((next != command || next->waits_for_all) && ends_after(next, other))
      return true;
    if (next->serial > other->serial)
      push_awaited(&stack, next);
  }
  return false;
}

static bool waits_as_long(const step *command, const step *other) {
  FOR_EACH(step *, awaited, other->awaited) {
    if (!has_ended(*awaited) && !waits_for(command, *awaited))
      return false;
  }
  return command->was_queued;
}

// Whether a command may be carried out before an earlier one of its queue that is still queued.
bool may_overtake(const step *later, const step *earlier) {
  const QueueBehaviour *manner = &later->queue->manner;
  if (manner->keeps_order)
    return later->skips_queue && !later->was_queued;
  if (waits_for(later, earlier))
    return false;
  // A blocking call first waits until the others are submitted, which is enough for the GPU's.
  if (later->is_blocking && manner->has_thread)
    return earlier->is_on_cpu;
  if (!waits_as_long(later, earlier))
    return true;
  // Of those that are ready at once, the thread submits the GPU's before it carries out its own.
  if (!manner->has_thread || !earlier->is_on_cpu || later->is_on_cpu)
    return false;
  FOR_EACH(step *, awaited, later->awaited) {
    if ((*awaited)->queue == later->queue && waits_as_long(*awaited, earlier))
      return false;
  }
  return true;
}

static void update_busy(timeline *queue) {
  bool is_busy = queue->first_waiting ||
                 (queue->last_listed > queue->finished && queue->last_listed > queue->gpu_ended);
  if (is_busy != queue->is_busy)
    adjust_busy_queue_count(is_busy ? 1 : -1);
  queue->is_busy = is_busy;
}

static void raise_to(uint64_t *mark, uint64_t serial) {
  if (serial > *mark)
    *mark = serial;
}

// Marks a command as ended, with all that it waited for.
static void end_with_awaited(step *command) {
  MESSAGE(stack);
  last_search++;
  for (step *next = command; next; next = popped(&stack)) {
    if (!next->queue) // A user event ends only by being set.
      continue;
    if (!next->has_ended)
      push_awaited(&stack, next);
    next->has_ended = true;
    if (next->waits_for_all || next->queue->manner.keeps_order)
      raise_to(&next->queue->finished, next->serial);
    update_busy(next->queue);
  }
}

// Drops the queue's waiting commands that have ended, as far as the serial.
static void sweep(timeline *queue, uint64_t serial, message *clashes) {
  step **place = &queue->first_waiting, *before = NULL;
  for (step *each; (each = *place) && each->serial <= serial;) {
    if (!has_ended(each)) {
      before = each;
      place = &each->next;
      continue;
    }
    end_with_awaited(each);
    check_pattern(each, clashes);
    FOR_EACH(step *, awaited, each->awaited) {
      drop_step(*awaited);
    }
    free((void *)each->awaited.data);
    each->awaited = (span){0};
    if (!(*place = each->next))
      queue->last_waiting = before;
    drop_step(each);
  }
  update_busy(queue);
}

// The thread carries out in their order the commands that are ready, so some end with this one.
static void end_those_ready_before(const step *command) {
  MESSAGE(ready);
  for (step *each = command->queue->first_waiting; each && each->serial < command->serial;
       each = each->next) {
    bool is_ready = true;
    FOR_EACH(step *, awaited, each->awaited) {
      is_ready &= has_ended(*awaited);
    }
    if (is_ready && !each->waits_for_all)
      push(&ready, each);
  }
  for (step *each; (each = popped(&ready));)
    end_with_awaited(each);
}

void see_end(step *command, message *clashes) {
  timeline *queue = command->queue;
  if (!queue)
    return;
  end_with_awaited(command);
  if (!command->is_blocking && (command->was_queued || !command->is_on_cpu))
    end_those_ready_before(command);
  if (queue->manner.is_in_order)
    raise_to(&queue->gpu_ended, command->serial);
  // In an in-order queue, the program may now take every earlier command to have ended.
  for (step *each = queue->manner.is_in_order ? queue->first_waiting : NULL;
       each && each->serial < command->serial; each = each->next)
    if (each->is_async_transfer_without_event && is_queued(each))
      add_clash(clashes, (Conflict){.kind = "outruns", .earlier = each->place});
  sweep(queue, command->serial, clashes);
}

// This and the next take the serial of the queue's last command when the call began.
void see_finish(timeline *queue, uint64_t serial, message *clashes) {
  raise_to(&queue->finished, serial);
  sweep(queue, serial, clashes);
}

void see_flush(timeline *queue, uint64_t serial, message *clashes) {
  if (!queue->manner.has_thread || !serial)
    return;
  raise_to(&queue->submitted, serial);
  if (queue->manner.keeps_order) // The last is submitted only once the others have ended.
    see_finish(queue, serial - 1, clashes);
}

static void add_if_unended(message *awaited, step *other) {
  if (other && !has_ended(other))
    push(awaited, kept_step(other));
}

// Whether Beignet may leave a new command in its queue, and not carry it out or submit it at once.
static bool has_to_queue(const step *command) {
  const timeline *queue = command->queue;
  if (!queue->manner.has_thread)
    return is_held(command);
  if (command->awaited.size || (command->waits_for_all && queue->is_busy))
    return true;
  return queue->manner.keeps_order && !command->skips_queue && queue->last_listed > queue->finished;
}

// Gives a command its place in time. Its first holder is the caller.
step *new_step(step described, span events, message *clashes) {
  timeline *queue = described.queue;
  if (queue->first_waiting)
    sweep(queue, queue->first_waiting->serial, clashes);
  step *command = duplicate_bytes(&described, sizeof described);
  MESSAGE(awaited);
  FOR_EACH(const cl_event, event, events) {
    step *other = object_of(*event)->step;
    add_if_unended(&awaited, other);
    raise_to(&command->chain, other ? other->chain + 1 : 0);
  }
  add_if_unended(&awaited, queue->barrier);
  command->holders = 1;
  command->serial = queue->last = ++last_serial;
  command->awaited =
      (span){awaited.size ? duplicate_bytes(awaited.data, awaited.size) : NULL, awaited.size};
  command->was_queued = has_to_queue(command);
  if (command->is_barrier) {
    drop_step(queue->barrier);
    queue->barrier = kept_step(command);
  }
  if (command->was_queued || !command->is_on_cpu)
    queue->last_listed = command->serial;
  if (command->awaited.size || (command->was_queued && command->is_on_cpu)) {
    *(queue->last_waiting ? &queue->last_waiting->next : &queue->first_waiting) = command;
    queue->last_waiting = kept_step(command);
  }
  // With no thread, the call itself waits for all that is not held.
  if (!command->was_queued && !queue->manner.has_thread) {
    FOR_EACH(step *, each, command->awaited) {
      end_with_awaited(*each);
    }
  }
  if (!command->was_queued && command->is_on_cpu && command->waits_for_all)
    raise_to(&queue->finished, command->serial);
  command->has_ended = !command->was_queued && command->is_on_cpu;
  update_busy(queue);
  return command;
}

step *new_user_event(void) {
  unset_user_events++;
  return duplicate_bytes(&(step){.holders = 1, .serial = ++last_serial}, sizeof(step));
}

void end_user_event(step *event) {
  unset_user_events -= !event->has_ended;
  event->has_ended = true;
}
