#include "gpu/call.hpp"

#include "core/checks.hpp"
#include "core/shape.hpp"

namespace voxtide::gpu {
namespace {

thread_local Call* active = nullptr;

Index bytes_in(const ImageView& image) { return image.size() * size_of(image.type()); }

}  // namespace

void require_fits(Index values) {
  if (values > kMostPixels)
    reject_image("a device takes arrays of up to {} values, and one of {} was needed", kMostPixels, values);
}

Call::Call(Device& device) : device_(device), outer_(active) {
  require_not_forked();
  if (outer_ != nullptr && &outer_->device_ == &device) return;
  queue_ = device.borrow_queue();
  active = this;
}

Call::~Call() {
  if (!queue_) return;
  flags_.clear();
  active = outer_;
  try {
    queue_->wait();
    device_.pool.settle(*queue_);
  } catch (const Error&) {  // `finish`, or whatever is unwinding, has already reported the failure.
  }
  device_.give_back(std::move(queue_));
}

void Call::finish() {
  if (!queue_) return;
  queue_->wait();
  for (const auto& [message, flag] : flags_) {
    if (download_word(flag) != 0) throw InvalidImage(message);
  }
}

Call& Call::current() {
  if (active == nullptr) throw std::logic_error("a device was used outside of a call");
  return *active;
}

bool Call::is_open() { return active != nullptr; }

const Image& Call::flag_for(std::string message) {
  for (const auto& [known, flag] : flags_) {
    if (known == message) return flag;
  }
  return flags_.emplace_back(std::move(message), new_flag()).second;
}

const void* Call::keep(const void* bytes, Index count) {
  const char* first = static_cast<const char*>(bytes);
  return kept_.emplace_back(first, first + count).data();
}

Image new_image(PixelType type, Shape shape, Fill fill) {
  Call& call = Call::current();
  Device& device = call.device();
  const Index size = pixel_count(shape);
  require_fits(size);
  const Pool::Block block = device.pool.take(size * size_of(type), call.queue());
  const auto give_back = [&device, block](void*) {
    const Call* user = active;
    while (user != nullptr && (&user->device_ != &device || !user->queue_)) user = user->outer_;
    device.pool.give(block, user == nullptr ? nullptr : user->queue_.get());
  };
  Image image(type, std::move(shape), &device, {block.buffer, give_back});
  if (fill == Fill::zeros && size > 0) call.queue().clear(block.buffer, size * size_of(type));
  return image;
}

Image upload(const ImageView& image) {
  Image result = new_image(image.type(), image.shape());
  if (image.size() == 0) return result;
  Call::current().queue().write(result.data(), image.data(), bytes_in(image));
  Call::current().queue().wait();
  return result;
}

Image download(const ImageView& image) {
  Image result(image.type(), image.shape());
  read_bytes(image, result.data());
  return result;
}

void read_bytes(const ImageView& image, void* to) {
  if (image.size() == 0) return;
  Call::current().queue().read(image.data(), to, bytes_in(image));
  Call::current().queue().wait();
}

}  // namespace voxtide::gpu
