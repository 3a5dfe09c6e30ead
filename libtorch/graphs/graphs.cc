// The optional plug-in: CUDA graphs, as operators that the shim's one call reaches. It alone needs CUDA's headers.
#include <ATen/core/CachingHostAllocator.h>
#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/headeronly/version.h>
#include <torch/library.h>

#include <mutex>
#include <shared_mutex>

namespace {

// Every capture uses the device's default generator, whose state has no lock of its own.
std::shared_mutex turn;

// A worker's graphs. They never run at once and leave nothing behind, so they share their memory.
struct Graphs {
  at::cuda::MempoolId_t pool = at::cuda::graph_pool_handle();
  c10::cuda::CUDAStream home = c10::cuda::getCurrentCUDAStream();
  c10::cuda::CUDAStream side = c10::cuda::getStreamFromPool(/*isHighPriority=*/true);  // which no worker has
  std::vector<std::unique_ptr<at::cuda::CUDAGraph>> list;
};

thread_local std::optional<Graphs> own;

void begin_capture(at::Generator generator) {
  std::unique_lock lock(turn);
  if (!own) own.emplace();
  own->home.synchronize();
  auto& graph = *own->list.emplace_back(std::make_unique<at::cuda::CUDAGraph>());
#if TORCH_VERSION_MINOR < 13  // later ones find the generators themselves
  graph.register_generator_state(generator);
#endif
  c10::cuda::setCurrentCUDAStream(own->side);
  try {
    graph.capture_begin(own->pool, cudaStreamCaptureModeThreadLocal);
  } catch (...) {
    c10::cuda::setCurrentCUDAStream(own->home);
    generator.graphsafe_set_state(generator.clone());
    throw;
  }
  lock.release();  // to end_capture
}

void end_capture(at::Generator generator) {
  std::unique_lock lock(turn, std::adopt_lock);
  try {
    own->list.back()->capture_end();
  } catch (...) {
    // A capture that was spoilt leaves the generator and the allocators believing that it goes on.
    c10::cuda::setCurrentCUDAStream(own->home);
    generator.graphsafe_set_state(generator.clone());
    try {
      c10::cuda::CUDACachingAllocator::endAllocateToPool(own->home.device_index(), own->pool);
      c10::cuda::CUDACachingAllocator::releasePool(own->home.device_index(), own->pool);
#if TORCH_VERSION_MINOR >= 11
      at::getHostAllocator(at::kCUDA)->end_allocate_to_pool(own->pool);
#endif
    } catch (const c10::Error&) {  // later releases have done so themselves
    }
    throw;
  }
  c10::cuda::setCurrentCUDAStream(own->home);
  own->side.synchronize();
}

void replay(int64_t number) {
  std::shared_lock lock(turn);
  own->list.at(number)->replay();
}

void drop_graphs() {
  std::unique_lock lock(turn);
  if (own) own->home.synchronize();
  own.reset();
}

}  // namespace

TORCH_LIBRARY(restyle, library) {
  library.def("begin_capture", begin_capture);
  library.def("end_capture", end_capture);
  library.def("replay", replay);
  library.def("drop_graphs", drop_graphs);
}
