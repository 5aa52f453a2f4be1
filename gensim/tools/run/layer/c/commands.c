// The handling shared by all commands other than launches, and the commands that move no data.
#include "layer.h"

// Returns a memory object's token, or 0 if it is not live.
int64_t token_of(cl_mem memory) {
  object *record = memory ? object_of(memory) : NULL;
  return record && record->kind ? record->token : 0;
}

// Notes the address of the command's host memory, and describes the pointer.
Pointer track_pointer(pending_command *command, const void *pointer) {
  command->host_pointer = pointer;
  return describe_pointer(pointer);
}

// Copies the memory accesses from gensim's answer, with each host range moved to its address.
static void append_accesses(pending_command *command) {
  FOR_EACH(const MemoryAccess, relative, command->reply.accesses) {
    MemoryAccess access = *relative;
    bool is_source = command->host_source && !access.writes;
    if (!access.buffer) {
      uintptr_t base = (uintptr_t)(is_source ? command->host_source : command->host_pointer);
      access.start += base;
      access.end += base;
    }
    append(&command->accesses, &access, sizeof access);
  }
}

span triple_span(const size_t *triple) {
  return (span){triple, triple ? 3 * sizeof *triple : 0};
}

// Asks gensim about the command, and returns whether to pass it to the backend. If not,
// command->status is already set.
bool should_forward(pending_command *command, const Transfer *transfer) {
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
  append_accesses(command);
  flush_awaited_queues(command);
  if (command->reply.is_empty)
    command->status = backend.clEnqueueMarkerWithWaitList(command->queue, command->wait_count,
                                                          command->wait_list, command->event);
  return !command->reply.is_empty;
}

// Records a command that the backend accepted, or reports the backend's error to gensim. Returns
// the command's error code.
cl_int finish_enqueue(pending_command *command) {
  if (!command->status)
    record_enqueued(command);
  else if (!command->is_refused)
    report_wait_error(command->function, command->status);
  return command->status;
}

static cl_int enqueue_marker(const char *function, cl_command_queue queue, cl_uint wait_count,
                             const cl_event *wait_list, cl_event *event) {
  COMMAND(command, function, queue, wait_count, wait_list, event);
  if (should_forward(&command, &(Transfer){0}))
    command.status = backend.clEnqueueMarkerWithWaitList(queue, wait_count, wait_list, event);
  return finish_enqueue(&command);
}

static cl_int enqueue_barrier(const char *function, cl_command_queue queue, cl_uint wait_count,
                              const cl_event *wait_list, cl_event *event) {
  COMMAND(command, function, queue, wait_count, wait_list, event);
  if (should_forward(&command, &(Transfer){0}))
    command.status = backend.clEnqueueBarrierWithWaitList(queue, wait_count, wait_list, event);
  return finish_enqueue(&command);
}

cl_int layer_clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint wait_count,
                                         const cl_event *wait_list, cl_event *event) {
  return enqueue_marker("clEnqueueMarkerWithWaitList", queue, wait_count, wait_list, event);
}

cl_int layer_clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint wait_count,
                                          const cl_event *wait_list, cl_event *event) {
  return enqueue_barrier("clEnqueueBarrierWithWaitList", queue, wait_count, wait_list, event);
}

// Some backends lack the next three OpenCL 1.1 functions, so the layer calls their replacements.
cl_int layer_clEnqueueMarker(cl_command_queue queue, cl_event *event) {
  return enqueue_marker("clEnqueueMarker", queue, 0, NULL, event);
}

cl_int layer_clEnqueueBarrier(cl_command_queue queue) {
  return enqueue_barrier("clEnqueueBarrier", queue, 0, NULL, NULL);
}

// Beignet blocks in this call. If an unset user event could block it for ever, the layer only
// enqueues a barrier to hold back later commands.
cl_int layer_clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *events) {
  const char *function = "clEnqueueWaitForEvents";
  COMMAND(command, function, queue, count, events, NULL);
  if (!should_forward(&command, &(Transfer){0}))
    return command.status;
  // Beignet just calls clWaitForEvents, so the events may belong to another context.
  bool is_foreign = !strcmp(command.wait_list_state, "has-foreign-event");
  cl_int status =
      is_foreign ? CL_SUCCESS : backend.clEnqueueBarrierWithWaitList(queue, count, events, NULL);
  if (!status && (is_foreign || !has_unset_user_event()))
    status = backend.clWaitForEvents(count, events);
  if (!status)
    record_wait(function, count, events);
  return report_wait_error(function, status);
}

cl_int layer_clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count,
                                        const cl_mem *memories, cl_mem_migration_flags flags,
                                        cl_uint wait_count, const cl_event *wait_list,
                                        cl_event *event) {
  COMMAND(command, "clEnqueueMigrateMemObjects", queue, wait_count, wait_list, event);
  Transfer transfer = {0};
  if (should_forward(&command, &transfer))
    command.status = backend.clEnqueueMigrateMemObjects(queue, count, memories, flags, wait_count,
                                                        wait_list, event);
  return finish_enqueue(&command);
}
