#include "io/file.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>

namespace voxtide {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_with_errno(const fs::path& path, std::string_view action) {
  io::fail(path, "cannot be {}: {}", action, std::generic_category().message(errno));
}

}  // namespace

AtomicFile::AtomicFile(fs::path target) : target_(std::move(target)) {
  std::error_code absent;
  const fs::file_status status = fs::status(target_, absent);
  if (fs::exists(status)) {
    // Renaming would replace a device or a link, where the user means to write through it.
    if (!fs::is_regular_file(status)) io::fail(target_, "cannot be written: it is not a regular file");
    if (fs::is_symlink(target_)) target_ = fs::canonical(target_);
  }
  std::random_device random;
  temporary_ = target_.parent_path() / fmt::format(".voxtide-{:08x}{:08x}", random(), random());
  // Unlike mkstemp, this leaves the permissions to the umask.
  if (!io::Stream(std::fopen(temporary_.c_str(), "wxe"))) fail_with_errno(target_, "written");
}

AtomicFile::~AtomicFile() {
  if (!committed_) std::remove(temporary_.c_str());
}

void AtomicFile::commit() {
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail_with_errno(target_, "written");
  committed_ = true;
}

TextWriter::TextWriter(const fs::path& path) : file_(std::make_unique<io::OutputFile>(path)) {}
TextWriter::TextWriter(TextWriter&&) noexcept = default;
TextWriter& TextWriter::operator=(TextWriter&&) noexcept = default;
TextWriter::~TextWriter() = default;

void TextWriter::append(std::string_view text) { file_->append(text); }

void TextWriter::commit() { file_->commit(); }

void write_text(const fs::path& path, std::string_view text) {
  io::OutputFile file(path);
  file.append(text);
  file.commit();
}

namespace io {

std::string one_line(std::string cause) {
  constexpr std::size_t kLongest = 4000;
  if (cause.size() > kLongest) cause.replace(kLongest / 2, cause.size() - kLongest, "...");
  std::ranges::replace_if(
      cause, [](unsigned char letter) { return letter < ' '; }, ' ');
  return cause;
}

InputFile::InputFile(Path path) : path_(std::move(path)) {
  // Asked before opening, which would wait for ever on a pipe.
  std::error_code error;
  size_ = static_cast<Index>(fs::file_size(path_, error));
  if (error) fail(path_, "cannot be read: {}", error.message());
  if (size_ == 0) fail(path_, "is empty");
  stream_.reset(std::fopen(path_.c_str(), "rbe"));
  if (!stream_) fail_with_errno(path_, "read");
}

void InputFile::read_at(Index offset, Index bytes, void* out) const {
  for (Index done = 0; done < bytes;) {
    const Index count = pread(fileno(stream()), static_cast<char*>(out) + done, bytes - done, offset + done);
    if (count == 0) fail(path_, "is truncated");
    if (count < 0 && errno != EINTR) fail_with_errno(path_, "read");
    done += std::max<Index>(count, 0);
  }
}

std::string InputFile::read_all(Index most_mebibytes) const {
  if (size_ > most_mebibytes << 20)
    fail(path_, "is larger than the limit for its kind, {} MiB", most_mebibytes);
  std::string bytes(size_, ' ');
  read_at(0, size_, bytes.data());
  return bytes;
}

void InputFile::require_room(double bytes, double expansion) const {
  if (bytes > static_cast<double>(size_) * expansion) {
    fail(path_, "is truncated or damaged: its {} bytes cannot hold the {:.0f} bytes of pixels that it claims",
         size_, bytes);
  }
}

OutputFile::OutputFile(const Path& path)
    : path_(path), atomic_(path), stream_(std::fopen(atomic_.temporary().c_str(), "r+be")) {
  if (!stream_) fail_with_errno(path_, "written");
}

void OutputFile::append(std::string_view bytes) {
  if (stream_ && !bytes.empty()) size_ += std::fwrite(bytes.data(), 1, bytes.size(), stream());
  check();
}

void OutputFile::rewrite_start(std::string_view bytes) {
  if (std::fseek(stream(), 0, SEEK_SET) != 0) fail_with_errno(path_, "written");
  append(bytes);
}

void OutputFile::check() const {
  if (!stream_) fail(path_, "cannot be written: it is already closed");
  if (std::ferror(stream()) == 0) return;
  if (error_ == 0) error_ = errno;
  errno = error_;
  fail_with_errno(path_, "written");
}

void OutputFile::commit() {
  check();
  if (std::fclose(stream_.release()) != 0) fail_with_errno(path_, "written");
  atomic_.commit();
}

}  // namespace io
}  // namespace voxtide
