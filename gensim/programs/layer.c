// The OpenCL layer of `gensim run`. It carries a program's questions to gensim and does as the answers say.
// It holds no rule. session.py and builds.py answer, and wire.py describes the messages.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

typedef uint64_t u64;
static cl_icd_dispatch host, layer;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sockaddr_un address = {AF_UNIX};
static u64 *repeats;

// ---- Messages

typedef struct { char *data; size_t size, room, at; } message;

static void give_up(const char *why) {
  fprintf(stderr, "gensim: the OpenCL layer %s, so the program cannot go on\n", why);
  _exit(125);
}

static void *resized(void *data, size_t size) {
  if (!(data = realloc(data, size ? size : 1))) give_up("ran out of memory");
  return data;
}

static void *copy_of(const void *data, size_t size) { return memcpy(resized(NULL, size), data, size); }

static char *extend(message *m, size_t size) {
  if (m->size + size > m->room) m->data = resized(m->data, m->room = 2 * (m->size + size) + 256);
  m->size += size;
  return m->data + m->size - size;
}

static void put(message *m, const void *data, u64 size) {
  char *field = memset(extend(m, 16 + size / 8 * 8), 0, 16 + size / 8 * 8);
  memcpy(field, &size, 8);
  if (size) memcpy(field + 8, data, size);
}

static void put_text(message *m, const char *text) { put(m, text, text ? strlen(text) : 0); }
static void put_number(message *m, u64 number) { put(m, &number, 8); }

static void *take(message *m, size_t *size) {
  u64 *field = (u64 *)(m->data + m->at);
  m->at += 16 + *field / 8 * 8;
  if (size) *size = *field;
  return field + 1;
}

static u64 take_number(message *m) { return *(u64 *)take(m, NULL); }

static message about(const char *topic) {
  message question = {0};
  put_text(&question, topic);
  return question;
}

// A connection for each question needs no care for threads or forks.
static message exchange(const message *question) {
  message answer = {0};
  char chunk[4096];
  int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  while (connect(line, (struct sockaddr *)&address, sizeof address))
    if (errno != EINTR) give_up("cannot reach gensim");
  for (ssize_t sent = 0, n; (size_t)sent < question->size; sent += n > 0 ? n : 0)
    if ((n = send(line, question->data + sent, question->size - sent, MSG_NOSIGNAL)) < 0 && errno != EINTR) break;
  shutdown(line, SHUT_WR);
  for (ssize_t n; (n = read(line, chunk, sizeof chunk)) > 0 || (n && errno == EINTR);)
    if (n > 0) memcpy(extend(&answer, n), chunk, n);
  close(line);
  if (!answer.size) give_up("got no answer from gensim");
  return answer;
}

// Frees the question. An answer that may be remembered is not asked for again; only its repeats are counted.
static message ask(message question) {
  static struct { message question, answer; } memory[4096];
  u64 hash = 0;
  for (size_t n = 0; n < question.size; n += 8) hash = (hash ^ *(u64 *)(question.data + n)) * 0x9e3779b97f4a7c15 + (hash >> 29);
  __auto_type slot = &memory[hash >> 52];

  message answer = {0};
  pthread_mutex_lock(&lock);
  int known = slot->question.size == question.size && !memcmp(slot->question.data, question.data, question.size);
  if (known) memcpy(extend(&answer, slot->answer.size), slot->answer.data, slot->answer.size);
  pthread_mutex_unlock(&lock);
  if (!known) answer = exchange(&question);

  struct { u64 exit_status, signal, may_remember, counter; } *head = take(&answer, NULL);
  if (head->exit_status) exit(head->exit_status);
  if (head->signal) {
    signal(head->signal, SIG_DFL); // PoCL catches SIGFPE, and Beignet does not.
    raise(head->signal);
    _exit(128 + head->signal);
  }
  if (known) __atomic_fetch_add(&repeats[head->counter], 1, __ATOMIC_RELAXED);
  if (!known && head->may_remember) {
    pthread_mutex_lock(&lock);
    message older = slot->question;
    free(slot->answer.data);
    slot->question = question;
    slot->answer = (message){copy_of(answer.data, answer.size), answer.size};
    question = older;
    pthread_mutex_unlock(&lock);
  }
  free(question.data);
  return answer;
}

static u64 ask_number(message question) {
  message answer = ask(question);
  u64 number = take_number(&answer);
  free(answer.data);
  return number;
}

static cl_int host_said(const char *call, u64 token, cl_int status) {
  if (status) {
    message question = about("host_failed");
    put_text(&question, call), put_number(&question, token), put_number(&question, -status);
    ask_number(question);
  }
  return status;
}

// ---- What is known of each program and kernel. An entry lasts until its address is used again.

typedef struct { size_t size; void *value; int is_svm; } argument;
typedef struct object {
  struct object *next;
  void *handle;
  u64 token;           // gensim's number for it; 0 for a program whose source it does not know
  char *source, *log;  // a program's text as it gave it, and the log if Beignet's compiler rejected it
  cl_uint argument_count;
  argument *arguments;
} object;

static object *object_of(void *handle) {
  static object *buckets[1021];
  pthread_mutex_lock(&lock);
  object **link = &buckets[(uintptr_t)handle % 1021];
  while (*link && (*link)->handle != handle) link = &(*link)->next;
  if (!*link) *link = copy_of(&(object){.handle = handle}, sizeof(object));
  object *found = *link;
  pthread_mutex_unlock(&lock);
  return found;
}

static object *renewed(void *handle, u64 token) {
  object *it = object_of(handle);
  for (cl_uint n = 0; n < it->argument_count; n++) free(it->arguments[n].value);
  free(it->arguments), free(it->source), free(it->log);
  it->token = token, it->source = it->log = NULL, it->argument_count = 0, it->arguments = NULL;
  return it;
}

// ---- Platform, device and queue

static cl_platform_id the_platform;
static cl_device_id the_device;

static void choose_device(void) {
  cl_platform_id platforms[32];
  cl_device_id devices[32] = {0};
  cl_uint count = 0;
  host.clGetPlatformIDs(32, platforms, &count);
  message question = about("choose_platform");
  for (cl_uint n = 0; n < count && n < 32; n++) {
    char name[512] = "";
    if (!host.clGetDeviceIDs(platforms[n], CL_DEVICE_TYPE_ALL, 1, &devices[n], NULL))
      host.clGetPlatformInfo(platforms[n], CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
    put_text(&question, name);
  }
  u64 choice = ask_number(question);
  if (choice) the_platform = platforms[choice - 1], the_device = devices[choice - 1];
}

static cl_device_id device(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, choose_device);
  return the_device;
}

static cl_int reply(const void *data, size_t size, size_t room, void *value, size_t *size_out) {
  if (value && room < size) return CL_INVALID_VALUE;
  if (value) memcpy(value, data, size);
  if (size_out) *size_out = size;
  return CL_SUCCESS;
}

// Shows gensim the host's answer to a query, and gives the program gensim's.
static cl_int relay(u64 token, cl_uint name, const void *own, size_t size, size_t room, void *value, size_t *size_out) {
  message question = about("query");
  put_number(&question, token), put_number(&question, name), put(&question, own, size);
  message answer = ask(question);
  cl_int status = take_number(&answer);
  void *data = take(&answer, &size);
  if (!status) status = reply(data, size, room, value, size_out);
  free(answer.data);
  return status;
}

#define RELAY(call, token, ...) \
  char own[16384]; \
  size_t size = 0; \
  cl_int status = host.call(__VA_ARGS__, name, sizeof own, own, &size); \
  return status ? status : relay(token, name, own, size, room, value, size_out)

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, size_t room, void *value, size_t *size_out) {
  device();
  RELAY(clGetPlatformInfo, 0, platform ? platform : the_platform);
}

static cl_int get_device_info(cl_device_id id, cl_device_info name, size_t room, void *value, size_t *size_out) {
  RELAY(clGetDeviceInfo, 0, id);
}

static cl_int get_work_group_info(cl_kernel kernel, cl_device_id id, cl_kernel_work_group_info name, size_t room, void *value, size_t *size_out) {
  RELAY(clGetKernelWorkGroupInfo, object_of(kernel)->token, kernel, id);
}

static cl_int get_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
  if (count) *count = device() != NULL;
  if (!device()) return CL_PLATFORM_NOT_FOUND_KHR;
  if (platforms ? !room : !count) return CL_INVALID_VALUE;
  if (platforms) *platforms = the_platform;
  return CL_SUCCESS;
}

static cl_int get_devices(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *devices, cl_uint *count) {
  cl_device_type shown = 0;
  if (device()) get_device_info(device(), CL_DEVICE_TYPE, sizeof shown, &shown, NULL);
  int fits = shown && type & (shown | CL_DEVICE_TYPE_DEFAULT);
  if (count) *count = fits;
  if (devices ? !room : !count) return CL_INVALID_VALUE;
  if (fits && devices) *devices = device();
  return fits ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_context create_context_from_type(const cl_context_properties *properties, cl_device_type type,
                                           void (*notify)(const char *, const void *, size_t, void *), void *data, cl_int *error) {
  cl_device_id id;
  cl_int status = get_devices(NULL, type, 1, &id, NULL);
  if (error) *error = status;
  return status ? NULL : host.clCreateContext(properties, 1, &id, notify, data, error);
}

static cl_command_queue create_queue(cl_context context, cl_device_id id, cl_command_queue_properties properties, cl_int *error) {
  message question = about("new_queue");
  put_number(&question, properties);
  ask_number(question);
  return host.clCreateCommandQueue(context, id, properties, error);
}

// ---- Programs

static cl_program create_program(cl_context context, cl_uint count, const char **strings, const size_t *lengths, cl_int *error) {
  int is_whole = count && strings;
  for (cl_uint n = 0; is_whole && n < count; n++) is_whole = strings[n] != NULL;
  if (!is_whole) return host.clCreateProgramWithSource(context, count, strings, lengths, error);

  char extensions[16384] = "";
  host.clGetDeviceInfo(device(), CL_DEVICE_EXTENSIONS, sizeof extensions - 1, extensions, NULL);
  message question = about("new_source");
  put_text(&question, extensions);
  for (cl_uint n = 0; n < count; n++) put(&question, strings[n], lengths && lengths[n] ? lengths[n] : strlen(strings[n]));
  message answer = ask(question);
  u64 token = take_number(&answer);
  const char *given = take(&answer, NULL), *for_host = take(&answer, NULL);
  cl_program program = host.clCreateProgramWithSource(context, 1, &for_host, NULL, error);
  if (program) renewed(program, token)->source = strdup(given);
  free(answer.data);
  return program;
}

static cl_program create_from_binary(cl_context context, cl_uint count, const cl_device_id *devices, const size_t *lengths,
                                     const unsigned char **binaries, cl_int *statuses, cl_int *error) {
  cl_program program = host.clCreateProgramWithBinary(context, count, devices, lengths, binaries, statuses, error);
  if (program) {
    message question = about("old_binary");
    put(&question, binaries[0], lengths[0]);
    renewed(program, ask_number(question));
  }
  return program;
}

static message about_building(const char *topic, cl_program program, const char *options) {
  char folder[4096] = "";
  message question = about(topic), variables = {0};
  put_number(&question, object_of(program)->token), put_text(&question, options);
  put_text(&question, getenv("PYTEST_CURRENT_TEST")), put_text(&question, getcwd(folder, sizeof folder));
  for (char **each = environ; each && *each; each++)
    if (!strncmp(*each, "OCL_", 4)) strcpy(extend(&variables, strlen(*each) + 1), *each);
  put(&question, variables.data, variables.size);
  free(variables.data);
  return question;
}

// Gives the status of Beignet's compiler, and keeps the program's new token and its log.
static cl_int ask_compiler(message question, object *it) {
  message answer = ask(question);
  cl_int status = take_number(&answer);
  it->token = take_number(&answer);
  free(it->log);
  it->log = status ? strdup(take(&answer, NULL)) : NULL;
  free(answer.data);
  return status;
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                            void (*notify)(cl_program, void *), void *data) {
  cl_int status = ask_compiler(about_building("build", program, options), object_of(program));
  if (!status) return host_said("clBuildProgram", 0, host.clBuildProgram(program, count, devices, options, notify, data));
  if (notify) notify(program, data);
  return status;
}

static cl_int compile_program(cl_program program, cl_uint count, const cl_device_id *devices, const char *options, cl_uint header_count,
                              const cl_program *headers, const char **names, void (*notify)(cl_program, void *), void *data) {
  message question = about_building("compile", program, options);
  for (cl_uint n = 0; headers && names && n < header_count; n++)
    put_text(&question, names[n]), put_number(&question, object_of(headers[n])->token);
  cl_int status = ask_compiler(question, object_of(program));
  if (!status)
    return host_said("clCompileProgram", 0, host.clCompileProgram(program, count, devices, options, header_count, headers, names, notify, data));
  if (notify) notify(program, data);
  return status;
}

static cl_program link_program(cl_context context, cl_uint count, const cl_device_id *devices, const char *options, cl_uint input_count,
                               const cl_program *inputs, void (*notify)(cl_program, void *), void *data, cl_int *error) {
  message question = about("link");
  put_text(&question, options), put_text(&question, getenv("PYTEST_CURRENT_TEST"));
  for (cl_uint n = 0; inputs && n < input_count; n++) put_number(&question, object_of(inputs[n])->token);
  object linked = {0};
  cl_int status = ask_compiler(question, &linked), hosts = CL_SUCCESS;
  // The host links it either way, as the log needs a program to belong to.
  cl_program program = host.clLinkProgram(context, count, devices, options, input_count, inputs, NULL, NULL, &hosts);
  if (program) renewed(program, linked.token)->log = linked.log;
  else free(linked.log);
  if (!status) status = host_said("clLinkProgram", 0, hosts);
  if (error) *error = status;
  if (program && notify) notify(program, data);
  return program;
}

static cl_int get_build_info(cl_program program, cl_device_id id, cl_program_build_info name, size_t room, void *value, size_t *size_out) {
  const char *log = object_of(program)->log;
  cl_build_status failed = CL_BUILD_ERROR;
  if (log && name == CL_PROGRAM_BUILD_LOG) return reply(log, strlen(log) + 1, room, value, size_out);
  if (log && name == CL_PROGRAM_BUILD_STATUS) return reply(&failed, sizeof failed, room, value, size_out);
  return host.clGetProgramBuildInfo(program, id, name, room, value, size_out);
}

static cl_int get_program_info(cl_program program, cl_program_info name, size_t room, void *value, size_t *size_out) {
  object *it = object_of(program);
  if (it->source && name == CL_PROGRAM_SOURCE) return reply(it->source, strlen(it->source) + 1, room, value, size_out);
  cl_int status = host.clGetProgramInfo(program, name, room, value, size_out);
  size_t length;
  if (!status && name == CL_PROGRAM_BINARIES && value && *(void **)value &&
      !host.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof length, &length, NULL)) {
    message question = about("new_binary");
    put_number(&question, it->token), put(&question, *(void **)value, length);
    ask_number(question);
  }
  return status;
}

// ---- Kernels

static cl_kernel introduced(cl_kernel kernel, cl_program program) {
  if (!kernel) return NULL;
  char name[4096] = "";
  size_t required[3] = {0};
  cl_ulong local_memory = 0;
  cl_uint count = 0;
  host.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name, NULL);
  host.clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
  host.clGetKernelWorkGroupInfo(kernel, device(), CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required, NULL);
  host.clGetKernelWorkGroupInfo(kernel, device(), CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_memory, &local_memory, NULL);
  message question = about("new_kernel");
  put_number(&question, object_of(program)->token), put_text(&question, name);
  put(&question, required, sizeof required), put_number(&question, local_memory);
  object *it = renewed(kernel, ask_number(question));
  it->arguments = memset(resized(NULL, count * sizeof(argument)), 0, count * sizeof(argument));
  it->argument_count = count;
  return kernel;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *error) {
  return introduced(host.clCreateKernel(program, name, error), program);
}

static cl_int create_kernels(cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count_out) {
  cl_uint count = 0;
  cl_int status = host.clCreateKernelsInProgram(program, room, kernels, &count);
  for (cl_uint n = 0; !status && kernels && n < count; n++) introduced(kernels[n], program);
  if (count_out) *count_out = count;
  return status;
}

static cl_int noted(cl_int status, cl_kernel kernel, cl_uint position, argument given) {
  object *it = object_of(kernel);
  if (!status && position < it->argument_count) {
    free(it->arguments[position].value);
    it->arguments[position] = (argument){given.size, given.value ? copy_of(given.value, given.size) : NULL, given.is_svm};
  }
  return status;
}

static cl_int set_argument(cl_kernel kernel, cl_uint position, size_t size, const void *value) {
  return noted(host.clSetKernelArg(kernel, position, size, value), kernel, position, (argument){size, (void *)value});
}

static cl_int set_svm_argument(cl_kernel kernel, cl_uint position, const void *pointer) {
  return noted(host.clSetKernelArgSVMPointer(kernel, position, pointer), kernel, position, (argument){sizeof pointer, &pointer, 1});
}

static cl_kernel clone_kernel(cl_kernel original, cl_int *error) {
  cl_kernel kernel = host.clCloneKernel(original, error);
  if (!kernel) return NULL;
  object *from = object_of(original), *it = renewed(kernel, from->token);
  it->arguments = copy_of(from->arguments, (it->argument_count = from->argument_count) * sizeof(argument));
  for (argument *each = it->arguments; each < it->arguments + it->argument_count; each++)
    if (each->value) each->value = copy_of(each->value, each->size);
  return kernel;
}

// ---- Launches

// The rest of the answer has a source and its options for each part.
static cl_program program_from(message *answer, u64 count, cl_context context) {
  cl_program parts[count];
  for (u64 n = 0; n < count; n++) {
    const char *source = take(answer, NULL), *options = take(answer, NULL);
    parts[n] = host.clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (count == 1) return host.clBuildProgram(*parts, 0, NULL, options, NULL, NULL), *parts;
    host.clCompileProgram(parts[n], 0, NULL, options, 0, NULL, NULL, NULL, NULL);
  }
  cl_program program = host.clLinkProgram(context, 0, NULL, NULL, count, parts, NULL, NULL, NULL);
  for (u64 n = 0; n < count; n++) host.clReleaseProgram(parts[n]);
  return program;
}

// The same kernel and arguments, built from gensim's sources. The latest few programs are kept.
static cl_kernel stand_in(cl_kernel original, u64 number, u64 source_count, message *answer, cl_int *status) {
  static struct { u64 number; cl_context context; cl_program program; } kept[16];
  static pthread_mutex_t building = PTHREAD_MUTEX_INITIALIZER;
  char name[4096] = "";
  cl_context context;
  host.clGetKernelInfo(original, CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name, NULL);
  host.clGetKernelInfo(original, CL_KERNEL_CONTEXT, sizeof context, &context, NULL);

  pthread_mutex_lock(&building);
  __auto_type slot = &kept[number % 16];
  if (!slot->program || slot->number != number || slot->context != context) {
    if (slot->program) host.clReleaseProgram(slot->program);
    slot->number = number, slot->context = context;
    slot->program = program_from(answer, source_count, context);
  }
  cl_kernel kernel = host.clCreateKernel(slot->program, name, status);
  pthread_mutex_unlock(&building);

  object *it = object_of(original);
  host_said("clCreateKernel", it->token, *status);
  for (cl_uint n = 0; !*status && n < it->argument_count; n++) {
    argument each = it->arguments[n];
    if (each.is_svm) *status = host.clSetKernelArgSVMPointer(kernel, n, *(void **)each.value);
    else if (each.size) *status = host.clSetKernelArg(kernel, n, each.size, each.value);
  }
  return kernel;
}

typedef struct { size_t dimensions, offset[3], global[3], local[3]; } host_launch;

// Each launch waits for the one before, so that the last one's event stands for all, in any kind of queue.
static cl_int enqueue_all(cl_command_queue queue, cl_kernel kernel, const host_launch *launches, size_t count,
                          cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
  if (!count) return host.clEnqueueMarkerWithWaitList(queue, wait_count, wait_list, event);
  cl_int status = CL_SUCCESS;
  cl_event previous = NULL;
  for (const host_launch *each = launches; !status && each < launches + count; each++) {
    cl_event own = NULL;
    status = host.clEnqueueNDRangeKernel(queue, kernel, each->dimensions, each->offset, each->global, each->local[0] ? each->local : NULL,
                                         previous ? 1 : wait_count, previous ? &previous : wait_list, each + 1 < launches + count ? &own : event);
    if (previous) host.clReleaseEvent(previous);
    previous = own;
  }
  return status;
}

static cl_int enqueue_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset, const size_t *global,
                             const size_t *local, cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
  object *it = object_of(kernel);
  if (!it->token) return CL_INVALID_KERNEL;
  size_t size = dimensions <= 3 ? dimensions * sizeof(size_t) : 0;
  message question = about("launch");
  put_number(&question, it->token), put_number(&question, dimensions), put_text(&question, getenv("PYTEST_CURRENT_TEST"));
  put(&question, global, global ? size : 0), put(&question, local, local ? size : 0), put(&question, offset, offset ? size : 0);
  for (cl_uint n = 0; n < it->argument_count; n++)
    if (!it->arguments[n].value) put(&question, (u64[]){n, it->arguments[n].size}, 16);

  message answer = ask(question);
  cl_int status = take_number(&answer);
  if (!status) {
    const host_launch *launches = take(&answer, &size);
    u64 number = take_number(&answer), source_count = take_number(&answer);
    cl_kernel other = source_count ? stand_in(kernel, number, source_count, &answer, &status) : NULL;
    if (!status) status = enqueue_all(queue, other ? other : kernel, launches, size / sizeof *launches, wait_count, wait_list, event);
    if (other) host.clReleaseKernel(other);
    if (other || !source_count) host_said("clEnqueueNDRangeKernel", it->token, status);
  }
  free(answer.data);
  return status;
}

static cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
  size_t one = 1;
  return enqueue_kernel(queue, kernel, 1, NULL, &one, &one, wait_count, wait_list, event);
}

// ---- The loader's entry points. The loader in pyopencl's wheel ignores a layer that lacks the last two.

cl_int clGetLayerInfo(cl_uint name, size_t room, void *value, size_t *size_out) {
  const cl_uint layer_api_version = 0x4240, version_1_0_0 = 100;
  return name == layer_api_version ? reply(&version_1_0_0, sizeof version_1_0_0, room, value, size_out) : CL_INVALID_VALUE;
}

static void before_fork(void) { pthread_mutex_lock(&lock); }
static void after_fork(void) { pthread_mutex_unlock(&lock); }

static void connect_to_session(void) {
  const char *folder = getenv("GENSIM_SESSION");
  char path[4096];
  struct stat about_file;
  snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", folder ? folder : "");
  snprintf(path, sizeof path, "%s/repeats", folder ? folder : "");
  int file = folder ? open(path, O_RDWR | O_CLOEXEC) : -1;
  if (file < 0 || fstat(file, &about_file)) give_up("cannot reach gensim");
  repeats = mmap(NULL, about_file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (repeats == MAP_FAILED) give_up("cannot reach gensim");
  close(file);
  pthread_atfork(before_fork, after_fork, after_fork);
  ask_number(about("loaded"));
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *next, cl_uint *count_out, const cl_icd_dispatch **own) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, connect_to_session);
  size_t entries = sizeof layer / sizeof(void *);
  *count_out = count < entries ? count : entries;
  memcpy(&host, next, *count_out * sizeof(void *));
  layer = host;
  layer.clGetPlatformIDs = get_platforms;
  layer.clGetPlatformInfo = get_platform_info;
  layer.clGetDeviceIDs = get_devices;
  layer.clGetDeviceInfo = get_device_info;
  layer.clCreateContextFromType = create_context_from_type;
  layer.clCreateCommandQueue = create_queue;
  layer.clCreateProgramWithSource = create_program;
  layer.clCreateProgramWithBinary = create_from_binary;
  layer.clLinkProgram = link_program;
  layer.clBuildProgram = build_program;
  layer.clCompileProgram = compile_program;
  layer.clGetProgramBuildInfo = get_build_info;
  layer.clGetProgramInfo = get_program_info;
  layer.clCreateKernel = create_kernel;
  layer.clCreateKernelsInProgram = create_kernels;
  layer.clCloneKernel = clone_kernel;
  layer.clSetKernelArg = set_argument;
  layer.clSetKernelArgSVMPointer = set_svm_argument;
  layer.clGetKernelWorkGroupInfo = get_work_group_info;
  layer.clEnqueueNDRangeKernel = enqueue_kernel;
  layer.clEnqueueTask = enqueue_task;
  *own = &layer;
  return CL_SUCCESS;
}

cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *next, cl_uint *count_out, const cl_icd_dispatch **own, const void *properties) {
  return clInitLayer(count, next, count_out, own);
}

cl_int clDeinitLayer(void) { return CL_SUCCESS; }
