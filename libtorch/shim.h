// The C face of libtorch. Values cross it as int64 words: a tag, then a payload.
// A function that can fail returns null, or the exception's text for the caller to free.
#ifndef RESTYLE_SHIM_H
#define RESTYLE_SHIM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  RT_DEFAULT,    // the schema's default, or None
  RT_TENSOR,     // slot
  RT_TENSORS,    // count, slots
  RT_INT,        // value
  RT_INTS,       // count, values
  RT_FLOAT,      // bits of a double
  RT_BOOL,       // value
  RT_STRING,     // count, one word for each byte
  RT_DEVICE,     // the context's device
  RT_HOST,       // the CPU as a device
  RT_GENERATOR,  // the context's generator
};

// A context owns one worker's tensors, device and random generator.
typedef struct rt_context rt_context;

// Results are, for each tensor: slot (-1 if undefined), dtype, requires_grad, rank, sizes.
// They stay valid until the context's next call.
typedef struct {
  char* error;
  const int64_t* words;
  size_t count;
} rt_result;

// Versions hold major, minor and patch in their top three bytes.
uint64_t rt_built_version(void);
uint64_t rt_loaded_version(void);
char* rt_library_path(void);
char* rt_load_library(const char* path);
int rt_cuda_device_count(void);
int rt_has_onednn(void);

char* rt_open(int cuda_index, int threads, uintptr_t owner, rt_context** context);
void rt_close(rt_context* context);
char* rt_seed(rt_context* context, uint64_t seed);
char* rt_synchronize(rt_context* context);
void rt_set_grad_enabled(int enabled);

char* rt_find_operator(const char* name, const char* overload, void** op);
rt_result rt_call(rt_context* context, void* op, const int64_t* words, size_t count);
rt_result rt_from_host(rt_context* context, const void* data, int dtype, const int64_t* sizes, size_t rank);
void* rt_host_data(rt_context* context, int64_t slot);
void rt_free(rt_context* context, const int64_t* slots, size_t count);

rt_result rt_new_leaf(rt_context* context, int64_t slot);
// words: the output's slot, then RT_TENSORS inputs.
rt_result rt_grad(rt_context* context, const int64_t* words, int create_graph, int keep_graph);
// words: the value's slot, then RT_TENSORS inputs, then RT_TENSORS saved.
rt_result rt_attach(rt_context* context, int64_t rule, const int64_t* words);
void rt_return_gradient(rt_context* context, int64_t slot);

#ifdef __cplusplus
}
#endif
#endif
