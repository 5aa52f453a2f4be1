// User events, and the calls that flush a queue or wait for commands.
#include "layer.h"

static bool has_cancelled; // Whether the program has set a user event to an error status.
static int unset_user_events;

// Reports a backend error to gensim, unless it results from the program cancelling a user event.
cl_int report_wait_error(const char *function, cl_int status) {
  bool is_cancelled = status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST &&
                      __atomic_load_n(&has_cancelled, __ATOMIC_RELAXED);
  return is_cancelled ? status : report_backend_error(function, status, 0);
}

// Returns whether a wait that the program did not ask for could block for ever.
bool has_unset_user_event(void) {
  return __atomic_load_n(&unset_user_events, __ATOMIC_RELAXED);
}

cl_int execution_status_of(cl_event event) {
  cl_int status = CL_QUEUED;
  backend.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
  return status;
}

cl_event layer_clCreateUserEvent(cl_context context, cl_int *errcode_ret) {
  cl_int status;
  cl_event event = backend.clCreateUserEvent(context, &status);
  if (event) {
    object *record = new_object(event, 0);
    record->is_user_event = true;
    record->context = context;
    __atomic_add_fetch(&unset_user_events, 1, __ATOMIC_RELAXED);
    RECORD(UserEventCreated, .event = (uintptr_t)event);
  }
  return with_error_code(event, report_backend_error("clCreateUserEvent", status, 0), errcode_ret);
}

cl_int layer_clSetUserEventStatus(cl_event event, cl_int execution_status) {
  object *record = object_of(event);
  if (execution_status < CL_COMPLETE)
    __atomic_store_n(&has_cancelled, true, __ATOMIC_RELAXED);
  if (record->is_user_event && execution_status <= CL_COMPLETE)
    RECORD(UserEventSet, .event = (uintptr_t)event, CALLBACK_FIELDS);
  cl_int status = backend.clSetUserEventStatus(event, execution_status);
  if (!status) {
    __atomic_sub_fetch(&unset_user_events, 1, __ATOMIC_RELAXED);
    run_user_event_callbacks(record);
  }
  return report_backend_error("clSetUserEventStatus", status, 0);
}

void record_wait(const char *function, cl_uint count, const cl_event *events) {
  int64_t site = call_site(function, 0);
  check_patterns(site, NULL);
  RECORD(Waited, .site = site, .events = {events, count * sizeof *events}, CALLBACK_FIELDS);
  for (cl_uint n = 0; n < count; n++)
    object_of(events[n])->was_awaited = true;
}

cl_int layer_clWaitForEvents(cl_uint count, const cl_event *events) {
  const char *function = "clWaitForEvents";
  cl_int status = backend.clWaitForEvents(count, events);
  for (cl_uint n = 0; !status && n < count; n++)
    await_callbacks_of(object_of(events[n]));
  // With several events, an error does not show which of them have completed.
  if (!status || (status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST && count == 1))
    record_wait(function, count, events);
  return report_wait_error(function, status);
}

// A status query counts as a wait only in a polling loop. So that a single query cannot pass for
// one, the first query about a command that has not been waited for never finds it complete.
// Once a callback has run, the status must be complete, so the number of queries depends on timing.
// Polling an event that has a callback therefore never counts.
cl_int layer_clGetEventInfo(cl_event event, cl_uint name, size_t capacity, void *value,
                            size_t *size_out) {
  cl_int status = ERROR_CODE_OF(Query, .function = "clGetEventInfo", .code = name);
  if (!status)
    status = backend.clGetEventInfo(event, name, capacity, value, size_out);
  if (status || name != CL_EVENT_COMMAND_EXECUTION_STATUS || !value)
    return status;
  object *record = object_of(event);
  cl_int *execution_status = value;
  bool counts_as_polling = record->was_queried && !record->has_callback;
  if (*execution_status > CL_COMPLETE) {
    flush_backend_queue_of(event);
  } else if (record->is_user_event || *execution_status < CL_COMPLETE || counts_as_polling) {
    record_wait("clGetEventInfo", 1, &event);
  } else if (!record->was_queried && !record->has_called_back) {
    record->was_awaited = has_waited_for(event);
    if (!record->was_awaited)
      *execution_status = CL_SUBMITTED;
  }
  record->was_queried = true;
  return status;
}

// Flushes an event's queue. Beignet makes progress without clFlush, but the backend may not.
void flush_backend_queue_of(cl_event event) {
  cl_command_queue queue = NULL;
  backend.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL);
  if (queue)
    backend.clFlush(queue);
}

// Flushes or finishes a queue on the backend, and records the call.
static cl_int synchronise(const char *function, cl_command_queue handle, bool is_finish,
                          bool is_last_reference) {
  object *queue = object_of(handle);
  uint64_t began = mark_trace_position();
  cl_int status = is_finish ? backend.clFinish(handle) : backend.clFlush(handle);
  if (status == CL_INVALID_COMMAND_QUEUE)
    return status;
  int64_t site = call_site(function, 0);
  if (is_finish)
    finish_callbacks(queue, began);
  check_patterns(site, is_finish ? handle : NULL);
  RECORD(Synchronised, .site = site, .queue = (uintptr_t)handle, .is_in_order = queue->is_in_order,
         .is_last_reference = is_last_reference, .overlap = trace_position() - began,
         CALLBACK_FIELDS);
  return status;
}

cl_int layer_clFlush(cl_command_queue queue) {
  return synchronise("clFlush", queue, false, false);
}

cl_int layer_clFinish(cl_command_queue queue) {
  return report_wait_error("clFinish", synchronise("clFinish", queue, true, false));
}

cl_int layer_clRetainCommandQueue(cl_command_queue queue) {
  add_reference(object_of(queue));
  return backend.clRetainCommandQueue(queue);
}

// In Beignet the last release waits for the queue, so the program may rely on the results.
cl_int layer_clReleaseCommandQueue(cl_command_queue handle) {
  object *queue = object_of(handle);
  if (queue->references > 0) {
    bool is_last = !__atomic_sub_fetch(&queue->references, 1, __ATOMIC_ACQ_REL);
    synchronise("clReleaseCommandQueue", handle, is_last && !has_unset_user_event(), is_last);
  }
  return backend.clReleaseCommandQueue(handle);
}
