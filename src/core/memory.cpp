#include "core/memory.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <fstream>

#include "voxtide/error.hpp"

namespace voxtide {
namespace {

constexpr std::size_t kAlignment = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20;

#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t kSmallestMapping = SIZE_MAX;  // The sanitizer guards only what malloc returns.
#else
constexpr std::size_t kSmallestMapping = kHugePage;
#endif

// Lies just before each block.
struct Header {
  void* base;
  std::size_t mapped_bytes;  // 0 for a block from malloc
};

Header& header_of(void* block) { return static_cast<Header*>(block)[-1]; }

void* place_block(const Header& header, std::size_t alignment) {
  const auto address = reinterpret_cast<std::uintptr_t>(header.base);
  const std::size_t offset = (address + sizeof(Header) + alignment - 1) / alignment * alignment - address;
  void* block = static_cast<char*>(header.base) + offset;
  header_of(block) = header;
  return block;
}

// Faulting in 4 KiB pages would cost more than most operations do.
void* map_block(std::size_t bytes) {
  const std::size_t mapped = bytes + 2 * kHugePage;
  void* base = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED) return nullptr;
  void* block = place_block({base, mapped}, kHugePage);
#ifdef MADV_HUGEPAGE
  madvise(block, bytes, MADV_HUGEPAGE);
#endif
  return block;
}

// Linux grants more than it has, and kills the process when that is used. A clear error now is better.
bool exceeds_free_memory(std::size_t bytes) {
  constexpr std::size_t kWorthAsking = std::size_t{256} << 20;
  if (bytes < kWorthAsking) return false;
  std::ifstream report("/proc/meminfo");
  std::size_t free_kib = 0;
  std::size_t kib = 0;
  for (std::string name; report >> name >> kib; report.ignore(64, '\n')) {
    if (name == "MemAvailable:" || name == "SwapFree:") free_kib += kib;
  }
  return free_kib > 0 && bytes / 1024 > free_kib;
}

void* heap_block(std::size_t bytes, Fill fill) {
  void* base = std::malloc(bytes + sizeof(Header) + kAlignment);
  if (base == nullptr) return nullptr;
  void* block = place_block({base, 0}, kAlignment);
  if (fill == Fill::zeros) std::memset(block, 0, bytes);
  return block;
}

}  // namespace

void* allocate(Index bytes, Fill fill) {
  const auto size = static_cast<std::size_t>(bytes);
  void* block = nullptr;
  if (!exceeds_free_memory(size)) block = size >= kSmallestMapping ? map_block(size) : heap_block(size, fill);
  if (block == nullptr) {
    throw OutOfMemory(fmt::format("out of memory: {:.1f} MiB were needed, beyond what is in use",
                                  static_cast<double>(bytes) / (1 << 20)));
  }
  return block;
}

void release(void* block) {
  const Header header = header_of(block);
  if (header.mapped_bytes == 0) {
    std::free(header.base);
  } else {
    munmap(header.base, header.mapped_bytes);
  }
}

}  // namespace voxtide
