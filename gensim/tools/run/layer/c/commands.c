// The steps that every command other than a launch takes, and the commands that move no data.
#include "layer.h"

// Gives the token of a memory object that the command uses, or 0 if that is not a live one.
int64_t used_memory(enqueuing *command, cl_mem memory) {
  object *known = memory ? object_of(memory) : NULL;
  if (!known || !known->kind)
    return 0;
  append(&command->memories, &known, sizeof known);
  return known->token;
}

Pointer used_pointer(enqueuing *command, const void *pointer) {
  object *svm = svm_around(pointer);
  if (svm)
    append(&command->memories, &svm, sizeof svm);
  else
    command->host_pointer = pointer;
  return address_of(pointer);
}

// Gives the uses of gensim's answer, with the objects that its tokens stand for.
static void append_uses(message *uses, const enqueuing *command) {
  FOR_EACH(const MemoryUse, how, command->reply.uses) {
    used_bytes used = {NULL, *how};
    FOR_EACH(object *, memory, span_of(&command->memories)) {
      used.memory = (*memory)->token == how->memory ? *memory : used.memory;
    }
    if (!how->memory) {
      used.how.start += (uintptr_t)command->host_pointer;
      used.how.end += (uintptr_t)command->host_pointer;
    }
    append(uses, &used, sizeof used);
  }
}

span triple_span(const size_t *triple) {
  return (span){triple, triple ? 3 * sizeof *triple : 0};
}

// Asks gensim about the command. If the host is not to carry it out, it has its status already.
bool is_for_backend(enqueuing *command, const Transfer *transfer) {
  ANSWER answer =
      ASK(Command, .function = command->function, .transfer = *transfer,
          .wait_list = command->wait_list_state, .has_wait_list = command->wait_count != 0,
          .has_event = command->event != NULL);
  command->is_blocking = transfer->blocking;
  command->reply = answer->backend_command;
  command->status = answer->status;
  command->is_refused = answer->status != CL_SUCCESS;
  if (command->is_refused)
    return false;
  MESSAGE(uses);
  append_uses(&uses, command);
  place_in_time(command, span_of(&uses));
  if (command->reply.is_empty)
    command->status = backend.clEnqueueMarkerWithWaitList(command->queue, command->wait_count,
                                                          command->wait_list, command->event);
  return !command->reply.is_empty;
}

// Notes a command that the host took, or tells gensim that it did not.
cl_int final_status(enqueuing *command) {
  if (!command->status)
    note_enqueued(command);
  else if (!command->is_refused)
    backend_waited(command->function, command->status);
  return command->status;
}

static cl_int enqueue_marker(const char *function, cl_command_queue queue, cl_uint wait_count,
                             const cl_event *wait_list, cl_event *event) {
  COMMAND(command, function, queue, wait_count, wait_list, event);
  if (is_for_backend(&command, &(Transfer){0}))
    command.status = backend.clEnqueueMarkerWithWaitList(queue, wait_count, wait_list, event);
  return final_status(&command);
}

static cl_int enqueue_barrier(const char *function, cl_command_queue queue, cl_uint wait_count,
                              const cl_event *wait_list, cl_event *event) {
  COMMAND(command, function, queue, wait_count, wait_list, event);
  if (is_for_backend(&command, &(Transfer){0}))
    command.status = backend.clEnqueueBarrierWithWaitList(queue, wait_count, wait_list, event);
  return final_status(&command);
}

cl_int layer_clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint wait_count,
                                         const cl_event *wait_list, cl_event *event) {
  return enqueue_marker("clEnqueueMarkerWithWaitList", queue, wait_count, wait_list, event);
}

cl_int layer_clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint wait_count,
                                          const cl_event *wait_list, cl_event *event) {
  return enqueue_barrier("clEnqueueBarrierWithWaitList", queue, wait_count, wait_list, event);
}

// Not every host has these three of OpenCL 1.1, so it gets their successors.
cl_int layer_clEnqueueMarker(cl_command_queue queue, cl_event *event) {
  return enqueue_marker("clEnqueueMarker", queue, 0, NULL, event);
}

cl_int layer_clEnqueueBarrier(cl_command_queue queue) {
  return enqueue_barrier("clEnqueueBarrier", queue, 0, NULL, NULL);
}

// Beignet waits in the call. If that might never end, a barrier keeps later commands back instead.
cl_int layer_clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *events) {
  const char *function = "clEnqueueWaitForEvents";
  cl_int status = enqueue_barrier(function, queue, count, events, NULL);
  if (status)
    return status;
  bool is_held;
  {
    LOCKED;
    is_held = has_held_command(object_of(queue)->timeline);
  }
  if (is_held)
    return STATUS_OF(FlushHeld, .function = function);
  return layer_clWaitForEvents(count, events);
}

cl_int layer_clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count,
                                        const cl_mem *memories, cl_mem_migration_flags flags,
                                        cl_uint wait_count, const cl_event *wait_list,
                                        cl_event *event) {
  COMMAND(command, "clEnqueueMigrateMemObjects", queue, wait_count, wait_list, event);
  Transfer transfer = {0};
  if (is_for_backend(&command, &transfer))
    command.status = backend.clEnqueueMigrateMemObjects(queue, count, memories, flags, wait_count,
                                                        wait_list, event);
  return final_status(&command);
}
