// Reads the calling thread's Python stack, if it has one. It uses only CPython's public functions,
// and links to none of them.
#include "layer.h"

#include <dlfcn.h>

enum { MAX_FRAMES = 64 };

// Gives a function of Python's, or NULL. Once it has been found, it is not looked up again.
#define PYTHON(result, name, ...)                                                                  \
  ({                                                                                               \
    static result (*found)(__VA_ARGS__);                                                           \
    found ? found : (found = dlsym(RTLD_DEFAULT, #name));                                          \
  })

static void *attribute(void *object, const char *name) {
  return object ? PYTHON(void *, PyObject_GetAttrString, void *, const char *)(object, name) : NULL;
}

static void drop(void *object) {
  PYTHON(void, Py_DecRef, void *)(object);
}

// Appends FILE:LINE. The None that follows the outermost frame has neither.
static bool append_frame(message *frames, void *frame) {
  void *line = attribute(frame, "f_lineno");
  void *code = line ? attribute(frame, "f_code") : NULL;
  void *file = attribute(code, "co_filename");
  void *bytes = file ? PYTHON(void *, PyUnicode_EncodeFSDefault, void *)(file) : NULL;
  if (bytes) {
    const char *name = PYTHON(const char *, PyBytes_AsString, void *)(bytes);
    char number[32];
    snprintf(number, sizeof number, ":%ld", PYTHON(long, PyLong_AsLong, void *)(line));
    append(frames, name, strlen(name));
    append(frames, number, strlen(number) + 1);
  }
  drop(bytes);
  drop(file);
  drop(code);
  drop(line);
  return bytes != NULL;
}

void append_python_stack(message *frames) {
  static bool has_no_python;
  int (*is_running)(void) = has_no_python ? NULL : PYTHON(int, Py_IsInitialized, void);
  if ((has_no_python = !is_running) || !is_running() ||
      !PYTHON(void *, PyGILState_GetThisThreadState, void)())
    return;
  // With a subinterpreter, this thread may hold the lock that it would then wait for.
  void *newest = PYTHON(void *, PyInterpreterState_Head, void)();
  if (newest != PYTHON(void *, PyInterpreterState_Main, void)())
    return;
  int lock = PYTHON(int, PyGILState_Ensure, void)();
  void *error[3]; // An exception that is under way is put aside, and any of ours is dropped.
  PYTHON(void, PyErr_Fetch, void **, void **, void **)(&error[0], &error[1], &error[2]);
  void *frame = PYTHON(void *, PyEval_GetFrame, void)();
  PYTHON(void, Py_IncRef, void *)(frame);
  for (int depth = 0; depth < MAX_FRAMES && append_frame(frames, frame); depth++) {
    void *caller = attribute(frame, "f_back");
    drop(frame);
    frame = caller;
  }
  drop(frame);
  PYTHON(void, PyErr_Restore, void *, void *, void *)(error[0], error[1], error[2]);
  PYTHON(void, PyGILState_Release, int)(lock);
}
