// Host memory for tensors. A training step frees and allocates hundreds of megabytes, so this decides both
// its speed and whether memory stays flat.
#include <c10/core/CPUAllocator.h>
#include <malloc.h>

#include <cstdint>
#include <cstdlib>

namespace {

// Aligns by hand: glibc's posix_memalign, which libtorch uses, leaves splinters beside each block, so that
// a freed block is never quite large enough for the next of its size.
struct Allocator final : c10::Allocator {
  static constexpr uintptr_t alignment = 64;

  c10::DataPtr allocate(size_t bytes) override {
    void* data = nullptr;
    if (bytes > 0) {
      void* block = bytes < SIZE_MAX / 2 ? malloc(bytes + alignment) : nullptr;
      TORCH_CHECK(block, "out of memory: could not allocate ", bytes, " bytes");
      data = reinterpret_cast<void*>((reinterpret_cast<uintptr_t>(block) + alignment) & ~(alignment - 1));
      static_cast<void**>(data)[-1] = block;
    }
    return {data, data, release, c10::Device(c10::kCPU)};
  }

  static void release(void* data) {
    if (data) free(static_cast<void**>(data)[-1]);
  }

  c10::DeleterFnPtr raw_deleter() const override { return release; }

  void copy_data(void* to, const void* from, size_t bytes) const override { default_copy_data(to, from, bytes); }
};

__attribute__((constructor)) void install() {
  c10::SetCPUAllocator(new Allocator, /*priority=*/1);
  // Keep freed memory: glibc would map each large block afresh, and fault its pages in again at every step.
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_TOP_PAD, 16 << 20);
  mallopt(M_MXFAST, 0);  // or each large block would first sweep up all the small ones freed since
}

}  // namespace
