/* Shoal's C API. docs/embedding.md is the guide.
 *
 * Errors.     A function that can fail returns a shoal_status. After a failure nothing has changed, a handle that it
 *             was to make is NULL, and shoal_last_error() tells the cause. No exception leaves the library.
 * Ownership.  What is returned through a `T** made` is the caller's, to free with shoal_T_free, which accepts NULL.
 *             A `const` pointer is lent, for as long as its function says. Arguments are never kept or freed, but for
 *             callbacks and their `user` pointers, which must outlive the programs and devices that use them.
 * Threads.    Programs, policies and values never change, and may be shared. Options, devices and learners belong to
 *             one thread at a time.
 * Runtime.    shoal::runtime has all but shoal_program_compile, the learners, and what makes or takes a shoal_policy.
 */
#ifndef SHOAL_SHOAL_H
#define SHOAL_SHOAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __GNUC__
#define SHOAL_API __attribute__((visibility("default")))
#else
#define SHOAL_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct shoal_value shoal_value;
typedef struct shoal_options shoal_options;
typedef struct shoal_program shoal_program;
typedef struct shoal_policy shoal_policy;
typedef struct shoal_device shoal_device;
typedef struct shoal_learner shoal_learner;

typedef enum shoal_status {
  SHOAL_OK = 0,
  SHOAL_FAULT = 1,     /* In a program, a round, a policy, a snapshot, a name or a value. */
  SHOAL_MISUSE = 2,    /* A NULL, a handle of the wrong type, or an index past the end. */
  SHOAL_NO_MEMORY = 3, /* The system has none left. A device's own limit gives SHOAL_FAULT. */
  SHOAL_DROPPED = 4,   /* A device or a learner has dropped the message that it was given. */
  SHOAL_ABSENT = 5     /* There is no such thing, such as an output value or a warning. The function says which. */
} shoal_status;

typedef struct shoal_diagnostic {
  const char* text;    /* As the shoal program prints it, with the line, a caret and the hint. */
  const char* message; /* The cause alone. */
  const char* hint;    /* May be empty, as may the file. */
  const char* file;
  size_t line; /* These count from 1; 0 means unknown. */
  size_t column;
} shoal_diagnostic;

SHOAL_API const char* shoal_version(void);
/* The cause of this thread's last status other than SHOAL_OK, until the next. Never NULL. */
SHOAL_API const shoal_diagnostic* shoal_last_error(void);

/* A host of shoal::runtime may define these two, to give it memory: as malloc and free, which it uses otherwise. When
 * the first returns NULL, the call that needed the memory fails. */
void* shoal_host_allocate(size_t size);
void shoal_host_free(void* memory);

/* Values */

typedef enum shoal_kind { SHOAL_NUM, SHOAL_BOOL, SHOAL_STRING, SHOAL_TUPLE, SHOAL_LIST, SHOAL_MAP } shoal_kind;

SHOAL_API shoal_status shoal_value_from_num(double num, shoal_value** made);
SHOAL_API shoal_status shoal_value_from_bool(bool truth, shoal_value** made);
SHOAL_API shoal_status shoal_value_from_string(const char* bytes, size_t size, shoal_value** made);
/* A tuple, a list, or a map, whose items are (key, value) tuples. */
SHOAL_API shoal_status shoal_value_from_items(shoal_kind kind, const shoal_value* const* items, size_t count,
                                              shoal_value** made);
/* A record: a tuple whose components have names. */
SHOAL_API shoal_status shoal_value_from_record(const char* const* names, const shoal_value* const* items, size_t count,
                                               shoal_value** made);
SHOAL_API void shoal_value_free(shoal_value* value);

SHOAL_API shoal_status shoal_value_kind(const shoal_value* value, shoal_kind* kind);
SHOAL_API shoal_status shoal_value_num(const shoal_value* value, double* num);
SHOAL_API shoal_status shoal_value_bool(const shoal_value* value, bool* truth);
/* The bytes end with a 0 that the size leaves out, and live as long as the value. `size` may be NULL. */
SHOAL_API shoal_status shoal_value_string(const shoal_value* value, const char** bytes, size_t* size);
/* Any value as a string, written as in a program. */
SHOAL_API shoal_status shoal_value_literal(const shoal_value* value, shoal_value** made);
/* The items of a tuple, a list or a map. */
SHOAL_API shoal_status shoal_value_count(const shoal_value* value, size_t* count);
SHOAL_API shoal_status shoal_value_item(const shoal_value* value, size_t index, shoal_value** made);
/* A record has the kind SHOAL_TUPLE. This gives the name of one of its items as a string, or SHOAL_ABSENT if the value
 * is no record or has no such item. */
SHOAL_API shoal_status shoal_value_name(const shoal_value* value, size_t index, shoal_value** made);
SHOAL_API shoal_status shoal_value_component(const shoal_value* value, const char* name, shoal_value** made);

/* Compiling. A type is written as diagnostics write it: "num", "bool", "string", "(num, bool)",
 * "(cost = num, who = string)", "list of num", "map from string to num". */

/* Returns a new value, which Shoal frees, or NULL to fail the round. The arguments are lent for the call. */
typedef shoal_value* (*shoal_function)(void* user, const shoal_value* const* arguments, size_t count);
/* Returns the text of the file, or NULL if there is none. Shoal copies it at once. `path` is as the import wrote it,
 * and is also the file's name. */
typedef const char* (*shoal_importer)(void* user, const char* path, const char* importer);

SHOAL_API shoal_status shoal_options_new(shoal_options** made);
SHOAL_API void shoal_options_free(shoal_options* options);
SHOAL_API shoal_status shoal_options_param(shoal_options* options, const char* name, const shoal_value* value);
SHOAL_API shoal_status shoal_options_sensor(shoal_options* options, const char* name, const char* type);
/* `signature` is such as "(num, string) -> bool". */
SHOAL_API shoal_status shoal_options_function(shoal_options* options, const char* name, const char* signature,
                                              shoal_function function, void* user);
SHOAL_API shoal_status shoal_options_importer(shoal_options* options, shoal_importer importer, void* user);
/* 2, the default, or 3, with which `position()` and `nbrVector()` are triples. */
SHOAL_API shoal_status shoal_options_dimensions(shoal_options* options, unsigned dimensions);
/* Keeps the hole's reward, for a shoal_learner. A reward that reads an oracle is then an error. */
SHOAL_API shoal_status shoal_options_learn(shoal_options* options, const char* hole);

/* `name` stands in diagnostics. It and `options` may be NULL. No file is read. */
SHOAL_API shoal_status shoal_program_compile(const char* source, const char* name, const shoal_options* options,
                                             shoal_program** made);
/* Opens an image from `shoal compile`. Any bytes are safe to open, but an image that opens is trusted code. Of
 * `options`, which may be NULL, only the functions count. */
SHOAL_API shoal_status shoal_program_load(const void* image, size_t size, const shoal_options* options,
                                          shoal_program** made);
/* Its devices go on working. */
SHOAL_API void shoal_program_free(shoal_program* program);
/* The strings live as long as the program. */
SHOAL_API shoal_status shoal_program_warning(const shoal_program* program, size_t index, shoal_diagnostic* warning);

/* The least and the greatest that each of `count` nums may be. */
typedef struct shoal_bounds {
  size_t count;
  const double* low;
  const double* high;
} shoal_bounds;

typedef struct shoal_hole {
  const char* name;
  bool per_neighbour;
  size_t observation_count;
  const char* const* observations; /* Their names. */
  size_t action_count;             /* 0 if the hole is continuous: it has `choose` instead. */
  const char* const* actions;
  shoal_bounds bounds; /* Of each component of a continuous choice. Otherwise the count is 0. */
} shoal_hole;

typedef struct shoal_param {
  const char* name;
  const shoal_value* value;
  shoal_bounds range; /* The count is 0 unless the param is declared `in LOW..HIGH`. */
} shoal_param;

/* These count from 0 in the order of the names, and give SHOAL_ABSENT past the last. What they point to lives as long
 * as the program. */
SHOAL_API shoal_status shoal_program_hole(const shoal_program* program, size_t index, shoal_hole* hole);
SHOAL_API shoal_status shoal_program_param(const shoal_program* program, size_t index, shoal_param* param);

/* A file that `shoal train` wrote, by its path or as its text. */
SHOAL_API shoal_status shoal_policy_load(const char* path, shoal_policy** made);
SHOAL_API shoal_status shoal_policy_parse(const char* json, size_t size, shoal_policy** made);
/* The holes that are bound to it stay so. */
SHOAL_API void shoal_policy_free(shoal_policy* policy);

/* Devices. Times are in seconds on any one clock. */

typedef enum shoal_setting {
  SHOAL_SEED,           /* 1: with the id, it fixes random(). */
  SHOAL_RETAIN,         /* 5: a message older than this many seconds is forgotten. */
  SHOAL_MAX_NEIGHBOURS, /* 1024 */
  SHOAL_EPOCH,          /* The system clock in milliseconds, if there is one. It must rise at each start. */
  SHOAL_REPLAY_WINDOW,  /* 3600: for how many seconds a silent neighbour's old messages are known to be replays. */
  SHOAL_STEPS,          /* 50,000,000 in a round. This and the next three are the limits. */
  SHOAL_MEMORY_BYTES,   /* 64 MiB */
  SHOAL_MESSAGE_BYTES,  /* 1 MiB */
  SHOAL_SPAWN_KEYS,     /* 4096 */
  SHOAL_PERIOD,         /* 1: the seconds between rounds, where the program does not call nextRound. */
  SHOAL_HEARTBEAT,      /* 10 periods: after this many seconds of silence, a round sends anyway. */
  SHOAL_SEND_CHANGED,   /* 0. With 1, a message is sent only if it differs from the last, or for the heartbeat. */
  SHOAL_REACTIVE        /* 0. With 1, a device whose state is steady sleeps until a change, or for a heartbeat. */
} shoal_setting;

typedef struct shoal_config {
  shoal_setting setting;
  double value; /* A whole number from 0 to 2^53, unless it is in seconds. */
} shoal_config;

typedef enum shoal_counter {
  SHOAL_DROPPED_CORRUPT,
  SHOAL_DROPPED_OVERSIZED,
  SHOAL_DROPPED_FOREIGN,
  SHOAL_DROPPED_REPLAYED,
  SHOAL_DROPPED_OWN,
  SHOAL_DROPPED_CROWDED,
  SHOAL_DROPPED_KEYS, /* Left out by spawn. */
  SHOAL_ROUNDS,
  SHOAL_NEIGHBOURS
} shoal_counter;

/* Returns the number of an action, from 0 in the order of the source, or -1 to fail the round. `neighbour` is NULL
 * unless the hole decides for each neighbour. The observations are lent for the call. */
typedef int (*shoal_decider)(void* user, const uint64_t* neighbour, const shoal_value* const* observations,
                             size_t count);

/* The same for a continuous hole. `corrections` has a 0 for each of the `components`, to overwrite. The hole gives the
 * default plus the correction, kept within the bounds; a NaN counts as 0. Returns false to fail the round. */
typedef bool (*shoal_corrector)(void* user, const uint64_t* neighbour, const shoal_value* const* observations,
                                size_t count, const double* defaults, double* corrections, size_t components);

/* The `count` entries of `config` replace the defaults. */
SHOAL_API shoal_status shoal_device_new(const shoal_program* program, uint64_t id, const shoal_config* config,
                                        size_t count, shoal_device** made);
/* Not from a callback of its own round. */
SHOAL_API void shoal_device_free(shoal_device* device);
SHOAL_API shoal_status shoal_device_set_limit(shoal_device* device, shoal_setting limit, double value);

/* NULL clears the sensor. */
SHOAL_API shoal_status shoal_device_set_sensor(shoal_device* device, const char* name, const shoal_value* value);
SHOAL_API shoal_status shoal_device_set_position(shoal_device* device, double x, double y);
SHOAL_API shoal_status shoal_device_set_position_3d(shoal_device* device, double x, double y, double z);

/* The id in a message, for a host that finds the range from it. SHOAL_ABSENT if it is damaged, or in another format. */
SHOAL_API shoal_status shoal_message_sender(const void* bytes, size_t size, uint64_t* id);
/* Any bytes are safe. `vector` is NULL, or the x and y from this device to the sender. */
SHOAL_API shoal_status shoal_device_receive(shoal_device* device, const void* bytes, size_t size, double time,
                                            double range, const double* vector);
/* The same, where `vector` is three numbers, or NULL. */
SHOAL_API shoal_status shoal_device_receive_3d(shoal_device* device, const void* bytes, size_t size, double time,
                                               double range, const double* vector);
SHOAL_API shoal_status shoal_device_run(shoal_device* device, double time);
/* When the next round is due, which may be in the past. Ask again after receiving, or setting a sensor. */
SHOAL_API shoal_status shoal_device_next_round(const shoal_device* device, double* time);
/* Whether the last round's message is to be sent. */
SHOAL_API shoal_status shoal_device_should_send(const shoal_device* device, bool* send);
/* What to send, lent until the next run or restore. The size is 0 before the first round. */
SHOAL_API shoal_status shoal_device_message(const shoal_device* device, const void** bytes, size_t* size);
SHOAL_API shoal_status shoal_device_result(const shoal_device* device, shoal_value** made);
SHOAL_API shoal_status shoal_device_output(const shoal_device* device, const char* name, shoal_value** made);
SHOAL_API shoal_status shoal_device_count(const shoal_device* device, shoal_counter counter, uint64_t* count);

/* A NULL action unbinds the hole. "default" gives its default, even if the library ships a policy for it. */
SHOAL_API shoal_status shoal_device_bind_action(shoal_device* device, const char* hole, const char* action);
SHOAL_API shoal_status shoal_device_bind_policy(shoal_device* device, const char* hole, const shoal_policy* policy);
SHOAL_API shoal_status shoal_device_bind_callback(shoal_device* device, const char* hole, shoal_decider decider,
                                                  void* user);
SHOAL_API shoal_status shoal_device_bind_corrections(shoal_device* device, const char* hole, shoal_corrector corrector,
                                                     void* user);

/* The bytes are lent until the device's next snapshot. */
SHOAL_API shoal_status shoal_device_snapshot(shoal_device* device, const void** bytes, size_t* size);
/* `time`, unless it is NULL, is set to that of the snapshot's last round. */
SHOAL_API shoal_status shoal_device_restore(shoal_device* device, const void* bytes, size_t size, double* time);
/* Takes the place of a device with the same id that runs another version of the program. It gets the position and the
 * sensors that both read and, if it has not run yet, the state of the parts that did not change. */
SHOAL_API shoal_status shoal_device_inherit(shoal_device* device, const shoal_device* earlier);

/* Learners. One goes on learning a hole of a deployed device, and belongs to that device's thread. The runtime lacks
 * these functions, as does a library that is built with neither SHOAL_TOOLS nor SHOAL_LEARNERS. */

typedef enum shoal_sharing { SHOAL_ALONE, SHOAL_AVERAGE, SHOAL_LEADER } shoal_sharing;

/* As the members of shoal::OnlineOptions, with the same defaults. */
typedef enum shoal_learning_setting { SHOAL_EXPLORE, SHOAL_RATE, SHOAL_GAMMA, SHOAL_EVERY } shoal_learning_setting;

typedef struct shoal_learning_config {
  shoal_learning_setting setting;
  double value;
} shoal_learning_config;

/* Binds the hole to the learner. With a NULL `start`, it starts from the policy that the image or the library has for
 * the hole, or else from its default. */
SHOAL_API shoal_status shoal_learner_new(shoal_device* device, const char* hole, const shoal_policy* start,
                                         shoal_sharing share, const shoal_learning_config* config, size_t count,
                                         shoal_learner** made);
/* The device goes on exploring, and learns no more, until the hole is bound anew. */
SHOAL_API void shoal_learner_free(shoal_learner* learner);
/* SHOAL_ABSENT means that the bytes are no learner's message: give them to the device. */
SHOAL_API shoal_status shoal_learner_receive(shoal_learner* learner, const void* bytes, size_t size, double time);
/* Call it after each round that succeeds. Unless `size` is 0, send the bytes, which are lent until the next call. */
SHOAL_API shoal_status shoal_learner_update(shoal_learner* learner, const shoal_device* device, const void** bytes,
                                            size_t* size);
/* A policy file's text, and all that is learned. Each is lent until the next call of either. */
SHOAL_API shoal_status shoal_learner_policy(shoal_learner* learner, const char** text);
SHOAL_API shoal_status shoal_learner_save(shoal_learner* learner, const char** text);
/* SHOAL_ABSENT means that what was saved started from another policy, and has been passed over. */
SHOAL_API shoal_status shoal_learner_restore(shoal_learner* learner, const char* text);

#ifdef __cplusplus
}
#endif

#endif
