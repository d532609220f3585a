// The C API of Abreast. Its manual is docs/c.md, and abreast.hpp wraps it for C++.
//
// - A function that can fail returns an `abreast_error*`, which is null on success. The caller frees it.
// - A null pointer is an error, unless a function says otherwise or the count beside it is 0.
// - What a function gives through an `abreast_x**` is the caller's to free, and is null after an error.
// - Every `_free` function accepts null, and handles can be freed in any order.
// - Names, declarations and scripts are UTF-8.

#ifndef ABREAST_H
#define ABREAST_H

// This file is generated from integrations/c/src. To update it: UPDATE_HEADER=1 cargo test -p abreast-c header

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// One `abreast_field`, such as `ABREAST_FIELD(Unit, "float32", speed)`.
#define ABREAST_FIELD(owner, type_name, field) {type_name " " #field, offsetof(owner, field), sizeof(((owner *)0)->field)}

#if defined(__cplusplus) && __cplusplus >= 201703L
#define ABREAST_MUST_USE [[nodiscard]]
#elif defined(__GNUC__)
#define ABREAST_MUST_USE __attribute__((warn_unused_result))
#else
#define ABREAST_MUST_USE
#endif

// The call that a host function is serving. Only that function may use it, on its own thread, until it returns.
typedef struct abreast_call abreast_call;

// What scripts may use of their host, and how they run. Any thread may use it.
typedef struct abreast_engine abreast_engine;

// A script's function, whose types have been checked. It finds itself again after a reload, and in any other script
// that has such a function. Any thread may use it.
typedef struct abreast_function abreast_function;

// The import that a loader is serving, until it returns.
typedef struct abreast_import abreast_import;

// Some help with parallel loops, for one of the host's threads to give.
typedef struct abreast_job abreast_job;

// A compiled script, which starts any number of scripts. Any thread may use it, and it does not need its engine.
typedef struct abreast_program abreast_program;

// A script's globals and its memory. Any thread may use it, but only one at a time.
typedef struct abreast_script abreast_script;

// A copy of a script's state, in memory. Any thread may use it.
typedef struct abreast_snapshot abreast_snapshot;

// Why a function failed: one of the `ABREAST_ERROR_` constants.
typedef uint32_t abreast_error_kind;

// One line of a report.
typedef struct abreast_note {
    const char *message;
    // It is empty, and the line and column are 0, if the note is about no one place.
    const char *file;
    uint32_t line;
    uint32_t column;
    // Whether it is a mistake that stops a script or a parallel loop from running.
    bool is_error;
} abreast_note;

// A list of notes: warnings, mistakes, the calls of a trace, or what a reload could not keep.
typedef struct abreast_report {
    const struct abreast_note *notes;
    size_t count;
} abreast_report;

// Why a function failed. Free it with `abreast_error_free`.
typedef struct abreast_error {
    abreast_error_kind kind;
    // For `ABREAST_ERROR_EXIT`, the status that the script gave.
    int32_t exit_status;
    // What went wrong, without the place.
    const char *message;
    // All that a log should show: each mistake with its place, or the message with its trace.
    const char *text;
    // The mistakes and warnings of a script that did not compile. For an error in a running script, the name and
    // place of each function that was running, innermost first.
    struct abreast_report report;
} abreast_error;

// Where a host function may run: `ABREAST_SERIAL` or `ABREAST_PARALLEL`.
typedef uint32_t abreast_threading;

// Which member of a value is in use: one of the constants from `ABREAST_NONE` to `ABREAST_MAP`.
typedef uint32_t abreast_kind;

// The bytes of a string. Those that Abreast gives are followed by a zero byte, which the length does not count.
typedef struct abreast_text {
    const char *data;
    size_t length;
} abreast_text;

// Numbers, bools or structs as they lie in memory.
typedef struct abreast_span {
    // The type of one element as a script spells it, such as "float32" or "Unit".
    const char *type_name;
    void *data;
    size_t element_size;
    size_t count;
    bool is_writable;
} abreast_span;

// The parts of a value, each of which is a value.
typedef struct abreast_list {
    const struct abreast_value *items;
    size_t count;
} abreast_list;

typedef union abreast_payload {
    bool boolean;
    int64_t integer;
    uint64_t uint64;
    double number;
    struct abreast_text string;
    struct abreast_span span;
    struct abreast_list list;
} abreast_payload;

// An argument, a result or a global. It borrows what it points to, and is never freed.
typedef struct abreast_value {
    abreast_kind kind;
    union abreast_payload as;
} abreast_value;

// A function that scripts call. The arguments have the declared types, and last until it returns. Unless it is `void`,
// it calls `abreast_return` or `abreast_raise`. It must not be left by an exception or by `longjmp`.
typedef void (*abreast_host_function)(struct abreast_call *call,
                                      const struct abreast_value *arguments,
                                      size_t count,
                                      void *data);

// Frees the data of a callback. It may be null. It is called just once, even if the function that was given it fails.
typedef void (*abreast_release)(void *data);

// One field that scripts see.
typedef struct abreast_field {
    // Its type and its name, such as "float32 speed". The type is a number, a bool or a struct described earlier.
    const char *declaration;
    size_t offset;
    // Its `sizeof`, which is checked against its type.
    size_t size;
} abreast_field;

// A struct that scripts use in place. Bytes that no field covers are hidden from them, and go along with a copy.
typedef struct abreast_description {
    // It may have a namespace. The name of one of the library's vectors, such as "math::vec3", makes it that class.
    const char *name;
    size_t size;
    size_t align;
    const struct abreast_field *fields;
    size_t field_count;
    // A struct that is copied now, as the value of each that a script constructs. If it is null, they are all zeros.
    const void *defaults;
} abreast_description;

// Bytes that the host owns. A zero byte follows them, which the size does not count.
typedef struct abreast_buffer {
    const uint8_t *data;
    size_t size;
} abreast_buffer;

// Which code runs a script: one of the `ABREAST_TIER_` constants. All give the same results.
typedef uint32_t abreast_tier;

// Serves `import "path";` in the file that is named `importer`. If it has the file, it calls `abreast_import_provide`.
// It runs on the thread that compiles.
typedef void (*abreast_import_function)(struct abreast_import *request,
                                        const char *importer,
                                        const char *path,
                                        void *data);

// Queues a job for another thread, and returns without running it. It may be called on any thread.
typedef void (*abreast_spawn_function)(struct abreast_job *job, void *data);

// Takes what a script prints, on the thread that has called the script. It must not call a script itself.
typedef void (*abreast_console_function)(const char *text, size_t length, bool is_error, void *data);

// What a script may spend. A field that is 0 sets no limit. After meeting one, the script can be called again.
typedef struct abreast_limits {
    // The most bytes that its values and stacks may take, on all threads together.
    uint64_t memory_cap;
    // The longest that one call may take.
    uint64_t timeout_microseconds;
    // The most steps that one call may take. Unlike a timeout, this stops a script at the same point on every machine.
    // It needs `abreast_engine_count_steps`.
    uint64_t steps;
    // The timeout for the top-level statements, a reload or a load. If it is 0, they have a call's.
    uint64_t start_up_timeout_microseconds;
    // The steps for those. If it is 0, they have a call's.
    uint64_t start_up_steps;
    // How many calls may nest. If it is 0, that is 100,000.
    uint32_t call_depth;
} abreast_limits;

// What a script has spent.
typedef struct abreast_usage {
    // The bytes that its values take now.
    uint64_t live_bytes;
    // The steps of all its calls, if it counts them.
    uint64_t steps;
} abreast_usage;

// It runs only on the thread that has called the script, in program order. No parallel body may call it.
#define ABREAST_SERIAL 0

// Parallel bodies may call it, so it must be safe on several threads at once.
#define ABREAST_PARALLEL 1

// Whatever is fastest. This is the default.
#define ABREAST_TIER_AUTO 0

// Bytecode only.
#define ABREAST_TIER_INTERPRETER 1

// Bytecode with interpreted vector lanes. It generates no machine code.
#define ABREAST_TIER_LANES 2

// Machine code that is made before it first runs, with no vector lanes.
#define ABREAST_TIER_NATIVE 3

// The host asked for something that cannot be done: a null argument, a wrong type, a missing function or a bad save.
#define ABREAST_ERROR_USAGE 1

// The script has mistakes, or its file cannot be read.
#define ABREAST_ERROR_COMPILE 2

// The script raised or threw something that it did not catch.
#define ABREAST_ERROR_UNCAUGHT 3

// The script needed more memory than its cap allows.
#define ABREAST_ERROR_MEMORY 4

// The call took longer than its timeout.
#define ABREAST_ERROR_TIMEOUT 5

// The call ran out of steps.
#define ABREAST_ERROR_STEPS 6

// The script nested too many calls.
#define ABREAST_ERROR_CALL_DEPTH 7

// `abreast_script_cancel` stopped the script.
#define ABREAST_ERROR_CANCELLED 8

// The script asked to end.
#define ABREAST_ERROR_EXIT 9

// Abreast itself has a fault. The engine or script that was in use can then only be freed.
#define ABREAST_ERROR_INTERNAL 10

// No value: the result of a `void` function, or an empty `optional<T>`.
#define ABREAST_NONE 0

// A `bool`, in `boolean`.
#define ABREAST_BOOL 1

// An `int` or one of the narrow ints, in `integer`.
#define ABREAST_INT 2

// A `uint64`, in `uint64`.
#define ABREAST_UINT64 3

// A `float` or a `float32`, in `number`.
#define ABREAST_FLOAT 4

// A `string`, in `string`.
#define ABREAST_STRING 5

// One described struct, in `span`.
#define ABREAST_STRUCT 6

// An `array<T>` of numbers, bools or described structs, in `span`.
#define ABREAST_ARRAY 7

// Any other `array<T>`, or a tuple, in `list`.
#define ABREAST_LIST 8

// A `map<K, V>`, in `list`, which has each key followed by its value.
#define ABREAST_MAP 9

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Lets scripts call a function. Its declaration reads as a script's does, such as "float height(int x, int y)".
// Several may share a name as overloads, and "a::b" puts one in a namespace.
//
// `data` is released when the engine and every program and script that has the function have been freed.
ABREAST_MUST_USE
struct abreast_error *abreast_bind_function(struct abreast_engine *engine,
                                            const char *declaration,
                                            abreast_threading threading,
                                            abreast_host_function function,
                                            void *data,
                                            abreast_release release);

// Gives scripts a class for a struct. Nothing of the description is needed afterwards.
ABREAST_MUST_USE
struct abreast_error *abreast_bind_struct(struct abreast_engine *engine,
                                          const struct abreast_description *description);

// Gives scripts a constant number or bool, by a declaration such as "int Team::Horde".
ABREAST_MUST_USE
struct abreast_error *abreast_bind_constant(struct abreast_engine *engine,
                                            const char *declaration,
                                            struct abreast_value value);

// Gives all that has been bound as JSON, against which `abreast check --bindings FILE` checks scripts.
ABREAST_MUST_USE
struct abreast_error *abreast_export_bindings(const struct abreast_engine *engine,
                                              struct abreast_buffer **json);

// Gives the call its result, which is copied at once. If that fails, as it does for a value of another type than the
// declared one, it gives false and the script gets the error.
bool abreast_return(struct abreast_call *call, struct abreast_value value);

// Has the call raise an error that the script can catch, once the host function has returned. The message is copied.
void abreast_raise(struct abreast_call *call, const char *message);

// The context that the calling script was made with.
void *abreast_call_context(const struct abreast_call *call);

// For long work. It gives false if the script has been cancelled or has timed out, and the function should then return.
bool abreast_call_poll(struct abreast_call *call);

// Charges the script for the function's work. It gives false if too few steps are left, and the function should then
// return. The count must be the same on every machine.
bool abreast_call_take_steps(struct abreast_call *call, uint64_t steps);

// The version of the library, such as "0.1.0".
const char *abreast_version(void);

// A new engine, whose scripts have the library but reach no file, clock or entropy.
struct abreast_engine *abreast_engine_new(void);

// Frees an engine. Its programs and scripts go on working.
void abreast_engine_free(struct abreast_engine *engine);

// Has parallel loops use up to so many threads, the calling one included. By default they leave one core to the host.
ABREAST_MUST_USE struct abreast_error *abreast_engine_set_threads(struct abreast_engine *engine, uint32_t threads);

// Chooses which code runs the scripts.
ABREAST_MUST_USE struct abreast_error *abreast_engine_set_tier(struct abreast_engine *engine, abreast_tier tier);

// Has scripts count their steps, so that their limits can give each call a budget.
ABREAST_MUST_USE struct abreast_error *abreast_engine_count_steps(struct abreast_engine *engine);

// Lets scripts use files, the clock and entropy. They then import from files, until another loader is set.
ABREAST_MUST_USE struct abreast_error *abreast_engine_grant_io(struct abreast_engine *engine);

// Compiles `length` bytes of UTF-8, which messages will call `name`.
ABREAST_MUST_USE
struct abreast_error *abreast_compile(const struct abreast_engine *engine,
                                      const char *name,
                                      const char *source,
                                      size_t length,
                                      struct abreast_program **program);

// Compiles a file. If it has changed since it was last read, this first waits until it is no longer being written.
ABREAST_MUST_USE
struct abreast_error *abreast_compile_file(const struct abreast_engine *engine,
                                           const char *path,
                                           struct abreast_program **program);

// Gives the program's warnings, and then the parallel loops that will be refused when they are reached.
ABREAST_MUST_USE
struct abreast_error *abreast_program_warnings(const struct abreast_program *program,
                                               struct abreast_report **report);

// Whether the program has a function of this name that the host could call. It is false if an argument is null.
bool abreast_program_has_function(const struct abreast_program *program, const char *name);

// Frees a program. Its scripts go on working.
void abreast_program_free(struct abreast_program *program);

// Frees an error, with its texts and its report.
void abreast_error_free(struct abreast_error *error);

// Frees a report that a function has given. The one inside an error is freed with the error.
void abreast_report_free(struct abreast_report *report);

// Finds a function by a declaration such as "void tick(array<Unit>& units, float dt)". Of several overloads, it takes
// the one that fits.
ABREAST_MUST_USE
struct abreast_error *abreast_script_function(struct abreast_script *script,
                                              const char *declaration,
                                              struct abreast_function **function);

// Frees the handle to a function.
void abreast_function_free(struct abreast_function *function);

// Calls a function. Arrays, and structs that it takes as `T&`, are lent until it returns, and the rest is copied.
//
// `result` may be null. What it points to lasts until the script gives its next result or global, or is freed.
ABREAST_MUST_USE
struct abreast_error *abreast_script_call(struct abreast_script *script,
                                          const struct abreast_function *function,
                                          const struct abreast_value *arguments,
                                          size_t count,
                                          struct abreast_value *result);

// Copies a global, by a declaration such as "int score".
//
// What `value` points to lasts until the script gives its next result or global, or is freed.
ABREAST_MUST_USE
struct abreast_error *abreast_script_get(struct abreast_script *script,
                                         const char *declaration,
                                         struct abreast_value *value);

// Gives a global a copy of the value. If that does not fit, the global stays as it is.
ABREAST_MUST_USE
struct abreast_error *abreast_script_set(struct abreast_script *script,
                                         const char *declaration,
                                         struct abreast_value value);

// Has a function serve `import` statements, which otherwise fail.
ABREAST_MUST_USE
struct abreast_error *abreast_engine_set_loader(struct abreast_engine *engine,
                                                abreast_import_function loader,
                                                void *data,
                                                abreast_release release);

// Answers an import with `length` bytes of UTF-8, which are copied. Two imports that are given one `name` are one
// file. If it gives false, the import fails with the reason.
bool abreast_import_provide(struct abreast_import *request, const char *name, const char *source, size_t length);

// Has parallel loops borrow the host's threads, up to so many with the calling one. No loop waits for a job to start.
//
// `data` is released when the engine, all that has come from it, and every job are gone. That may be on any thread.
ABREAST_MUST_USE
struct abreast_error *abreast_engine_set_job_system(struct abreast_engine *engine,
                                                    uint32_t threads,
                                                    abreast_spawn_function spawn,
                                                    void *data,
                                                    abreast_release release);

// Runs a job and frees it. Each job must be run once, however late. It ends soon after there is nothing to help with.
void abreast_job_run(struct abreast_job *job);

// Sends all that the scripts of this process print to a function, in place of the standard streams. It can be set once.
ABREAST_MUST_USE struct abreast_error *abreast_set_console(abreast_console_function console, void *data);

// Makes a script, which waits for `abreast_script_run` or `abreast_script_load`. `limits` may be null, for none.
// `context` is any pointer, which host functions get from `abreast_call_context`.
ABREAST_MUST_USE
struct abreast_error *abreast_script_new(const struct abreast_program *program,
                                         const struct abreast_limits *limits,
                                         void *context,
                                         struct abreast_script **script);

// Runs the top-level statements, from a state in which no global is defined.
ABREAST_MUST_USE struct abreast_error *abreast_script_run(struct abreast_script *script);

// Drops the globals, last first, and runs their destructors.
ABREAST_MUST_USE struct abreast_error *abreast_script_finish(struct abreast_script *script);

// Frees a script and all its memory, and runs no destructor. A host function may free the script that is calling it,
// which then lasts until that call from the host has ended. Its result lasts until that next happens on the thread.
void abreast_script_free(struct abreast_script *script);

// Ends the call that is under way, or else the next one. Any thread may call this at any time.
void abreast_script_cancel(const struct abreast_script *script);

// Gives each call from now on so many steps. Here 0 means that it has none.
ABREAST_MUST_USE struct abreast_error *abreast_script_set_steps(struct abreast_script *script, uint64_t steps);

// Tells what the script has spent.
ABREAST_MUST_USE struct abreast_error *abreast_script_usage(struct abreast_script *script, struct abreast_usage *usage);

// Frees a buffer and its bytes.
void abreast_buffer_free(struct abreast_buffer *buffer);

// Gives a number for the state, which is the same on every machine, tier and thread count.
ABREAST_MUST_USE struct abreast_error *abreast_script_hash(struct abreast_script *script, uint64_t *hash);

// Copies the globals and all that they reach. What the host lends is not part of it.
ABREAST_MUST_USE
struct abreast_error *abreast_script_snapshot(struct abreast_script *script,
                                              struct abreast_snapshot **snapshot);

// Goes back to a snapshot of the same program, which can be used again.
ABREAST_MUST_USE
struct abreast_error *abreast_script_restore(struct abreast_script *script,
                                             const struct abreast_snapshot *snapshot);

// Frees a snapshot.
void abreast_snapshot_free(struct abreast_snapshot *snapshot);

// Goes on with a new version of the program, and keeps the state. `losses`, which may be null, is given a note for
// each thing that could not be kept.
ABREAST_MUST_USE
struct abreast_error *abreast_script_reload(struct abreast_script *script,
                                            const struct abreast_program *program,
                                            struct abreast_report **losses);

// Writes the state as bytes, for another process, another machine or a later version of the script.
ABREAST_MUST_USE struct abreast_error *abreast_script_save(struct abreast_script *script, struct abreast_buffer **save);

// Takes the state of a save, whether or not the script has run. The bytes are not trusted: any that are not a save are
// an error. `losses` is as for `abreast_script_reload`.
ABREAST_MUST_USE
struct abreast_error *abreast_script_load(struct abreast_script *script,
                                          const void *data,
                                          size_t size,
                                          struct abreast_report **losses);

// An empty `optional<T>`.
struct abreast_value abreast_none(void);

// A `bool`.
struct abreast_value abreast_bool(bool boolean);

// An `int`, or a narrow int that it fits in.
struct abreast_value abreast_int(int64_t integer);

// A `uint64`.
struct abreast_value abreast_uint64(uint64_t uint64);

// A `float`, or the nearest `float32`.
struct abreast_value abreast_float(double number);

// A `string`, from text that ends in a zero byte. If the text is null, using the value is an error.
struct abreast_value abreast_string(const char *text);

// A `string` of any bytes.
struct abreast_value abreast_bytes(const char *data, size_t length);

// A described struct that a script may only read. `size` is its `sizeof`.
struct abreast_value abreast_struct(const char *type_name, const void *data, size_t size);

// A described struct that a script may write, through a parameter `T&`.
struct abreast_value abreast_writable_struct(const char *type_name, void *data, size_t size);

// An array that a script may only read. `type_name` and `element_size` are those of one element.
struct abreast_value abreast_array(const char *type_name, const void *data, size_t element_size, size_t count);

// An array whose elements a script may write, through a parameter `array<T>&`.
struct abreast_value abreast_writable_array(const char *type_name, void *data, size_t element_size, size_t count);

// A tuple, or an array whose elements are not numbers, bools or structs.
struct abreast_value abreast_list_of(const struct abreast_value *items, size_t count);

// A map. `items` has each key followed by its value, and `count` counts both.
struct abreast_value abreast_map_of(const struct abreast_value *items, size_t count);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* ABREAST_H */
