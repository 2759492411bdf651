#include "voxtide/image.hpp"

#include <algorithm>

#include "core/checks.hpp"
#include "core/memory.hpp"
#include "core/shape.hpp"

namespace voxtide {
ImageView::ImageView(const void* data, PixelType type, Shape shape, Shape strides)
    : data_(data), type_(type), shape_(std::move(shape)), strides_(std::move(strides)) {
  if (size() > 0 && data == nullptr) reject("data is null for shape {}", to_string(shape_));
  if (strides_.empty()) {
    strides_.resize(shape_.size());
    Index stride = size_of(type);
    for (int axis = rank() - 1; axis >= 0; --axis) {
      strides_[axis] = stride;
      stride *= shape_[axis];
    }
  }
  if (strides_.size() != shape_.size()) {
    reject("strides {} do not fit shape {}", to_string(strides_), to_string(shape_));
  }
}

Index ImageView::size() const { return pixel_count(shape_); }

bool ImageView::is_dense() const {
  Index stride = size_of(type_);
  if (offset_ != 0 || reinterpret_cast<std::uintptr_t>(data_) % stride != 0) return false;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    if (shape_[axis] != 1 && strides_[axis] != stride) return false;
    stride *= shape_[axis];
  }
  return true;
}

ImageView ImageView::slice(int axis, Index index) const {
  if (axis < 0 || axis >= rank() || index < 0 || index >= shape_[axis]) {
    reject("index {} on axis {} is outside shape {}", index, axis, to_string(shape_));
  }
  Shape shape = shape_;
  Shape strides = strides_;
  shape.erase(shape.begin() + axis);
  strides.erase(strides.begin() + axis);
  return part(index * strides_[axis], std::move(shape), std::move(strides));
}

ImageView ImageView::crop(const Shape& origin, Shape shape) const {
  require_inside(origin, shape, shape_);
  Index offset = 0;
  for (int axis = 0; axis < rank(); ++axis) offset += origin[axis] * strides_[axis];
  return part(offset, std::move(shape), strides_);
}

ImageView ImageView::move_axis(int from, int to) const {
  if (std::min(from, to) < 0 || std::max(from, to) >= rank())
    reject("axes {} and {} are not both within shape {}", from, to, to_string(shape_));
  ImageView view = *this;
  for (Shape* each : {&view.shape_, &view.strides_}) {
    const Index value = (*each)[from];
    each->erase(each->begin() + from);
    each->insert(each->begin() + to, value);
  }
  return view;
}

ImageView ImageView::reshaped(Shape shape, Shape strides) const {
  const ImageView layout(data_, type_, std::move(shape), std::move(strides));
  return part(0, layout.shape_, layout.strides_);
}

ImageView ImageView::located_on(gpu::Device* device) const {
  ImageView view = *this;
  view.device_ = device;
  return view;
}

// OpenCL's handles are not addresses.
ImageView ImageView::part(Index offset, Shape shape, Shape strides) const {
  ImageView view = *this;
  view.shape_ = std::move(shape);
  view.strides_ = std::move(strides);
  if (device_ == nullptr) {
    view.data_ = static_cast<const char*>(data_) + offset;
  } else {
    view.offset_ += offset;
  }
  return view;
}

Image::Image(PixelType type, Shape shape)
    : type_(type),
      shape_(std::move(shape)),
      size_(pixel_count(shape_)),
      data_(allocate(size_ * size_of(type), Fill::none), release) {}

Image::Image(PixelType type, Shape shape, gpu::Device* device, Storage buffer)
    : type_(type),
      shape_(std::move(shape)),
      size_(pixel_count(shape_)),
      device_(device),
      data_(std::move(buffer)) {}

Image Image::zeros(PixelType type, Shape shape) {
  Image image;
  image.type_ = type;
  image.size_ = pixel_count(shape);
  image.shape_ = std::move(shape);
  image.data_ = Storage(allocate(image.size_ * size_of(type), Fill::zeros), release);
  return image;
}

void Image::require_type(PixelType type) const {
  require_on_host("the image", device_);
  if (type == type_ || (type == PixelType::uint8 && type_ == PixelType::boolean)) return;
  throw InvalidType(fmt::format("the image holds {}, not {}", name_of(type_), name_of(type)));
}

}  // namespace voxtide
