#include "io/raw_file.hpp"

#include <cstring>

#include "io/formats.hpp"

namespace voxtide::io {

RawFile::RawFile(InputFile file)
    : file_(std::move(file)), stream_(open_gzip(file_.stream(), "rb")), start_(1024, ' ') {
  if (!stream_) fail(path(), "cannot be read: too many files are open");
  start_.resize(gzfread(start_.data(), 1, start_.size(), stream_.get()));
  is_gzipped_ = gzdirect(stream_.get()) == 0;
  if (start_.empty()) fail_to_read();
}

void RawFile::read_header(void* out, std::size_t bytes) const {
  if (bytes > start_.size()) fail_to_read();
  std::memcpy(out, start_.data(), bytes);
}

void RawFile::expect(Pixels pixels) {
  pixels_ = std::move(pixels);
  file_.require_room(
      pixels_.count * static_cast<double>(pixels_.stored_bytes) + static_cast<double>(pixels_.offset),
      is_gzipped_ ? kDeflateExpansion : 1);
}

void RawFile::read_window(const Window& window, Index height, Index width, void* out,
                          const Context& context) const {
  const auto read_band = [&](Index first, Index last) {
    for_each_run(window, height, width, first, last, [&](Index from, Index to, Index count) {
      void* target = static_cast<char*>(out) + to * pixels_.bytes;
      file_.read_at(pixels_.offset + from * pixels_.stored_bytes, count * pixels_.stored_bytes, target);
      pixels_.decode(count, target);
    });
  };
  parallel_for(context, std::ssize(window.planes) * window.height, 8 * rows_per_task(window.width),
               read_band);
}

void RawFile::inflate(Index count, void* out) {
  if (inflated_ == 0 && gzseek(stream_.get(), pixels_.offset, SEEK_SET) < 0) fail_to_read();
  if (gzfread(out, count * pixels_.stored_bytes, 1, stream_.get()) != 1) fail_to_read();
  pixels_.decode(count, out);
  inflated_ += count;
  if (inflated_ < static_cast<Index>(pixels_.count)) return;
  // zlib tests the checksum when it meets the end.
  int code = Z_OK;
  gzgetc(stream_.get());
  gzerror(stream_.get(), &code);
  if (code != Z_OK) fail_to_read();
}

void RawFile::inflate_all(void* out, const Context& context) {
  // Between two reports of progress.
  constexpr Index kBytesAtOnce = 1 << 22;
  parallel_for(serial(context), static_cast<Index>(pixels_.count), kBytesAtOnce / pixels_.stored_bytes,
               [&](Index first, Index last) {
                 inflate(last - first, static_cast<char*>(out) + first * pixels_.bytes);
               });
}

void RawFile::fail_to_read() const {
  int code = Z_OK;
  gzerror(stream_.get(), &code);
  if (code == Z_ERRNO) fail(path(), "cannot be read: {}", std::generic_category().message(errno));
  fail(path(), "{}", code == Z_DATA_ERROR ? "is damaged: its gzip data are wrong" : "is truncated");
}

}  // namespace voxtide::io
