#include "io/tiff/handle.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

namespace voxtide::io::tiff {
namespace {

tmsize_t append_to_sink(thandle_t sink, void* bytes, tmsize_t count) {
  try {
    static_cast<std::string*>(sink)->append(static_cast<const char*>(bytes), count);
    return count;
  } catch (const std::bad_alloc&) {
    return -1;
  }
}

toff_t size_of_sink(thandle_t sink) { return static_cast<std::string*>(sink)->size(); }

toff_t seek_in_sink(thandle_t sink, toff_t offset, int origin) {
  return origin == SEEK_END ? size_of_sink(sink) : offset;
}

// These are mere warnings to libtiff, which goes on with made-up pixels or without axes and pixel size.
bool means_loss(std::string_view module, std::string_view text) {
  const auto names = [&](std::string_view tag) { return text.find(tag) != std::string_view::npos; };
  return module.starts_with("Fax") || text.starts_with("Premature end") || text.starts_with("Corrupt JPEG") ||
         text.starts_with("Improper JPEG strip") ||
         (text.starts_with("IO error") && (names("ImageDescription") || names("Resolution")));
}

}  // namespace

MappedFile::MappedFile(const InputFile& file)
    : path_(file.path()),
      size_(file.size()),
      bytes_(mmap(nullptr, size_, PROT_READ, MAP_SHARED, fileno(file.stream()), 0)) {
  if (bytes_ == MAP_FAILED) fail(path_, "cannot be mapped: {}", std::generic_category().message(errno));
}

MappedFile::~MappedFile() { munmap(bytes_, size_); }

void MappedFile::forget() { madvise(bytes_, size_, MADV_DONTNEED); }

Handle::Handle(MappedFile& file, std::uint64_t directory) : path_(file.path_) {
  static constexpr auto kFile = [](thandle_t handle) { return static_cast<MappedFile*>(handle); };
  const auto read = [](thandle_t handle, void* out, tmsize_t wanted) -> tmsize_t {
    MappedFile& self = *kFile(handle);
    const Index count = std::min<Index>(wanted, self.size_ - self.position_);
    std::memcpy(out, static_cast<const char*>(self.bytes_) + self.position_, count);
    self.position_ += count;
    return count;
  };
  // A reader seeks only from the start.
  const auto seek = [](thandle_t handle, toff_t offset, int) -> toff_t {
    return kFile(handle)->position_ = static_cast<Index>(std::min<toff_t>(offset, kFile(handle)->size_));
  };
  const auto size = [](thandle_t handle) -> toff_t { return kFile(handle)->size_; };
  const auto map = [](thandle_t handle, void** bytes, toff_t* count) {
    *bytes = kFile(handle)->bytes_;
    *count = kFile(handle)->size_;
    return 1;
  };
  tiff_.reset(TIFFClientOpenExt(
      path_.c_str(), "rch", &file, read, [](thandle_t, void*, tmsize_t) { return tmsize_t{0}; }, seek,
      [](thandle_t) { return 0; }, size, map, nullptr, options().get()));
  require(tiff_ != nullptr && TIFFSetSubDirectory(*this, directory) != 0);
}

Handle::Handle(const InputFile& file, std::uint64_t directory) : path_(file.path()) {
  // m: no mapping, which would crash if the file shrank. c: strips as stored. h: no directory yet.
  tiff_.reset(TIFFOpenExt(path_.c_str(), directory == 0 ? "rmc" : "rmch", options().get()));
  require(tiff_ != nullptr && (directory == 0 || TIFFSetSubDirectory(*this, directory) != 0));
}

Handle::Handle(Path path, std::string& sink) : path_(std::move(path)) {
  tiff_.reset(TIFFClientOpenExt(
      path_.c_str(), "w", &sink, [](thandle_t, void*, tmsize_t) { return tmsize_t{0}; }, append_to_sink,
      seek_in_sink, [](thandle_t) { return 0; }, size_of_sink, nullptr, nullptr, options().get()));
  require(tiff_ != nullptr);
}

void Handle::require(bool succeeded) {
  if (succeeded && loss_[0] == 0) {
    error_[0] = 0;
    return;
  }
  refuse(loss_[0] != 0 ? loss_.data() : error_[0] != 0 ? error_.data() : "libtiff gave no reason");
}

void Handle::refuse(std::string cause) const {
  if (cause.starts_with(path_.string() + ": ")) cause.erase(0, path_.string().size() + 2);
  if (tiff_ && TIFFGetMode(*this) != O_RDONLY) fail(path_, "cannot be written: {}", cause);
  fail(path_, "is a truncated or damaged TIFF: {}", cause);
}

Handle::Options Handle::options() {
  Options result(TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  if (!result) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(result.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(result.get(), on_warning, this);
  return result;
}

int Handle::on_error(TIFF*, void* handle, const char* module, const char* format, va_list arguments) {
  auto& self = *static_cast<Handle*>(handle);
  if (self.error_[0] == 0) std::vsnprintf(self.error_.data(), self.error_.size(), format, arguments);
  if (module != nullptr && means_loss(module, self.error_.data())) self.loss_ = self.error_;
  return 1;
}

int Handle::on_warning(TIFF*, void* handle, const char* module, const char* format, va_list arguments) {
  Message text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  if (module != nullptr && means_loss(module, text.data())) static_cast<Handle*>(handle)->loss_ = text;
  return 1;
}

}  // namespace voxtide::io::tiff
