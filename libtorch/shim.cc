#include "shim.h"

#include <ATen/Context.h>
#include <ATen/DeviceAccelerator.h>
#include <ATen/Parallel.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/empty.h>
#include <c10/core/AutogradState.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <dlfcn.h>
#include <malloc.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/headeronly/version.h>

#include <bit>
#include <cstring>
#include <map>
#include <mutex>

static_assert(TORCH_VERSION_MAJOR == 2 && TORCH_VERSION_MINOR >= 10 && TORCH_VERSION_MINOR <= 16,
              "restyle needs libtorch 2.10 to 2.16");

extern "C" uint64_t aoti_torch_abi_version();

// Defined in autograd.go.
extern "C" int rtBackward(uintptr_t owner, int64_t rule, int extending, uint64_t needed, int64_t* words, size_t count);

using at::Tensor;
using Tensors = std::vector<Tensor>;

struct rt_context {
  c10::Device device{c10::kCPU};
  at::Generator generator;
  uintptr_t owner = 0;
  Tensors slots;
  std::vector<int64_t> vacant;
  std::vector<int64_t> results;
  Tensors gradients;  // what a Go backward rule has returned so far
  torch::jit::Stack stack;

  void emit(Tensor tensor) {
    if (!tensor.defined()) {
      results.insert(results.end(), {-1, 0, 0, 0});
      return;
    }
    if (vacant.empty()) {
      vacant.push_back(slots.size());
      slots.emplace_back();
    }
    int64_t slot = vacant.back();
    vacant.pop_back();
    results.insert(results.end(), {slot, int64_t(tensor.scalar_type()), tensor.requires_grad(), tensor.dim()});
    results.insert(results.end(), tensor.sizes().begin(), tensor.sizes().end());
    slots[slot] = std::move(tensor);
  }

  Tensors list(const int64_t*& word) {
    Tensors tensors(*word++);
    for (auto& tensor : tensors) tensor = slots[*word++];
    return tensors;
  }
};

namespace {

// libtorch's warnings advise Python programmers, and would break the progress bars.
struct Silence : c10::WarningHandler {
  void process(const c10::Warning&) override {}
} silence;

// Each worker has a stream, so that the small kernels of several share a GPU. Freed memory stays with its stream,
// so a new worker takes over an old one's.
struct {
  std::mutex lock;
  std::multimap<int, c10::Stream> idle;  // by device

  c10::Stream take(c10::Device device) {
    std::lock_guard held(lock);
    if (auto old = idle.extract(device.index())) return old.mapped();
    return c10::impl::VirtualGuardImpl(device.type()).getStreamFromGlobalPool(device);
  }

  void give_back(c10::Stream stream) {
    std::lock_guard held(lock);
    idle.emplace(stream.device_index(), stream);
  }
} streams;

template <typename Body>
char* guarded(Body body) {
  try {
    body();
    return nullptr;
  } catch (const c10::Error& e) {
    return strdup(e.what_without_backtrace());
  } catch (const std::exception& e) {
    return strdup(e.what());
  } catch (...) {
    return strdup("unknown C++ exception");
  }
}

template <typename Body>
rt_result emitting(rt_context* context, Body body) {
  context->results.clear();
  char* error = guarded(body);
  context->stack.clear();
  return {error, context->results.data(), context->results.size()};
}

c10::IValue absent(const c10::Argument& argument) {
  if (argument.default_value()) return *argument.default_value();
  if (auto list = argument.type()->cast<c10::ListType>()) return c10::impl::GenericList(list->getElementType());
  return {};
}

c10::IValue decode(rt_context* context, const int64_t*& word, const c10::Argument& argument) {
  switch (*word++) {
    case RT_TENSOR: return context->slots[*word++];
    case RT_TENSORS: return context->list(word);
    case RT_INT: return *word++;
    case RT_FLOAT: return std::bit_cast<double>(*word++);
    case RT_BOOL: return *word++ != 0;
    case RT_DEVICE: return context->device;
    case RT_HOST: return c10::Device(c10::kCPU);
    case RT_GENERATOR: return context->generator;
    case RT_INTS: {
      const int64_t* first = word + 1;
      word = first + *word;
      return std::vector<int64_t>(first, word);
    }
    case RT_STRING: {
      const int64_t* first = word + 1;
      word = first + *word;
      return std::string(first, word);
    }
    default: return absent(argument);
  }
}

// A node of the autograd graph whose derivative is a rule written in Go.
struct GoRule : torch::autograd::Function<GoRule> {
  struct Call {
    rt_context* context;
    int64_t rule;
    Tensor value;
    Tensors saved;
  };

  static Tensor forward(torch::autograd::AutogradContext* node, const Call& call, at::TensorList inputs) {
    node->saved_data["inputs"] = int64_t(inputs.size());
    node->saved_data["context"] = reinterpret_cast<int64_t>(call.context);
    node->saved_data["rule"] = call.rule;
    node->saved_data["saved"] = call.saved;
    Tensor output = call.value.variable_data();
    // Kept among the others, the output would own the node that owns it.
    if (!call.saved.empty() && call.saved[0].is_same(call.value)) node->save_for_backward({output});
    return output;
  }

  static Tensors backward(torch::autograd::AutogradContext* node, Tensors upstream) {
    auto* context = reinterpret_cast<rt_context*>(node->saved_data["context"].toInt());
    context->results.clear();
    context->emit(upstream[0]);
    Tensors saved = node->saved_data["saved"].toTensorVector();
    for (auto& output : node->get_saved_variables()) saved[0] = output;
    for (auto& tensor : saved) context->emit(tensor);
    context->gradients.assign(1, Tensor());  // Call is an input too, and has no gradient
    int64_t rule = node->saved_data["rule"].toInt();
    uint64_t needed = 0;
    for (int64_t i = 0; i < std::min<int64_t>(64, node->saved_data["inputs"].toInt()); i++) {
      needed |= uint64_t(node->needs_input_grad(i)) << i;
    }
    int ok = rtBackward(context->owner, rule, c10::GradMode::is_enabled(), needed, context->results.data(), context->results.size());
    TORCH_CHECK(ok, "a backward rule failed");
    // As autograd's own nodes do, so that memory falls while the backward pass goes on.
    if (!torch::autograd::get_current_graph_task_keep_graph()) node->saved_data["saved"] = Tensors();
    return std::move(context->gradients);
  }
};

}  // namespace

uint64_t rt_built_version() { return TORCH_ABI_VERSION; }

uint64_t rt_loaded_version() { return aoti_torch_abi_version(); }

char* rt_library_path() {
  Dl_info info;
  return strdup(dladdr(reinterpret_cast<void*>(&aoti_torch_abi_version), &info) ? info.dli_fname : "");
}

char* rt_load_library(const char* path) { return dlopen(path, RTLD_LAZY | RTLD_GLOBAL) ? nullptr : strdup(dlerror()); }

int rt_cuda_device_count() {
  int count = 0;
  free(guarded([&] { count = at::detail::getCUDAHooks().deviceCount(); }));
  return count;
}

int rt_has_onednn() { return at::hasMKLDNN(); }

char* rt_open(int cuda_index, int threads, uintptr_t owner, rt_context** opened) {
  return guarded([&] {
    auto context = std::make_unique<rt_context>();
    context->owner = owner;
    c10::WarningUtils::set_warning_handler(&silence);
    at::internal::lazy_init_num_threads();
    at::set_num_threads(threads);
    // Backward stays on this thread, where Go's rules expect to run.
    c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
    if (cuda_index >= 0) {
      context->device = c10::Device(c10::kCUDA, cuda_index);
      at::globalContext().lazyInitDevice(c10::kCUDA);
      at::globalContext().setAllowTF32CuDNN(false);  // fp32 must agree across batches to 1e-4
      at::accelerator::setDeviceIndex(cuda_index);
      at::accelerator::setCurrentStream(streams.take(context->device));
    }
    context->generator = at::globalContext().defaultGenerator(context->device).clone();
    *opened = context.release();
  });
}

void rt_close(rt_context* context) {
  if (context && context->device.is_cuda()) streams.give_back(at::accelerator::getCurrentStream(context->device.index()));
  delete context;
  malloc_trim(0);
}

char* rt_seed(rt_context* context, uint64_t seed) {
  return guarded([&] { context->generator.set_current_seed(seed); });
}

char* rt_synchronize(rt_context* context) {
  return guarded([&] {
    if (context->device.is_cuda()) at::accelerator::getCurrentStream(context->device.index()).synchronize();
  });
}

void rt_set_grad_enabled(int enabled) { c10::GradMode::set_enabled(enabled); }

char* rt_find_operator(const char* name, const char* overload, void** op) {
  return guarded([&] { *op = new c10::OperatorHandle(c10::Dispatcher::singleton().findSchemaOrThrow(name, overload)); });
}

rt_result rt_call(rt_context* context, void* handle, const int64_t* word, size_t count) {
  return emitting(context, [&] {
    auto& op = *static_cast<c10::OperatorHandle*>(handle);
    const int64_t* end = word + count;
    for (auto& argument : op.schema().arguments()) {
      context->stack.push_back(word < end ? decode(context, word, argument) : absent(argument));
    }
    TORCH_CHECK(word == end, "too many arguments for ", op.schema());
    op.callBoxed(context->stack);
    for (auto& value : context->stack) {
      if (value.isTensorList()) {
        for (auto& tensor : value.toTensorVector()) context->emit(std::move(tensor));
      } else {
        context->emit(std::move(value).toTensor());
      }
    }
  });
}

rt_result rt_from_host(rt_context* context, const void* data, int dtype, const int64_t* sizes, size_t rank) {
  return emitting(context, [&] {
    auto options = at::dtype(c10::ScalarType(dtype)).pinned_memory(context->device.is_cuda());
    Tensor host = at::empty(c10::IntArrayRef(sizes, rank), options);
    if (host.nbytes() > 0) std::memcpy(host.data_ptr(), data, host.nbytes());
    context->emit(host.to(context->device, host.scalar_type(), /*non_blocking=*/true));
  });
}

void* rt_host_data(rt_context* context, int64_t slot) { return context->slots[slot].data_ptr(); }

void rt_free(rt_context* context, const int64_t* slots, size_t count) {
  for (size_t i = 0; i < count; i++) {
    context->slots[slots[i]].reset();
    context->vacant.push_back(slots[i]);
  }
}

rt_result rt_new_leaf(rt_context* context, int64_t slot) {
  return emitting(context, [&] { context->emit(context->slots[slot].detach().requires_grad_()); });
}

rt_result rt_grad(rt_context* context, const int64_t* word, int create_graph, int keep_graph) {
  return emitting(context, [&] {
    Tensor output = context->slots[*word++];
    Tensors inputs = context->list(++word);
    Tensors gradients = torch::autograd::grad({output}, inputs, {}, keep_graph != 0, create_graph, /*allow_unused=*/true);
    context->results.clear();  // Go's rules have used it meanwhile
    for (auto& gradient : gradients) context->emit(std::move(gradient));
  });
}

rt_result rt_attach(rt_context* context, int64_t rule, const int64_t* word) {
  return emitting(context, [&] {
    Tensor value = context->slots[*word++];
    Tensors inputs = context->list(++word);
    GoRule::Call call{context, rule, value, context->list(++word)};
    context->emit(GoRule::apply(call, at::TensorList(inputs)));
  });
}

void rt_return_gradient(rt_context* context, int64_t slot) {
  context->gradients.push_back(slot < 0 ? Tensor() : context->slots[slot]);
}
