#include "gpu/pixels.h"
#include "jobs/nuclei/formulas.h"
#include "ops/resample/enlarge.h"

KERNEL subtract_images(GLOBAL float* values, GLOBAL const float* taken, int count) {
  const int i = item_index();
  if (i < count) values[i] -= taken[i];
}

KERNEL lift_background(GLOBAL float* background, GLOBAL const float* rise, float usual, int count) {
  const int i = item_index();
  if (i < count) background[i] = lifted(background[i], rise[i], usual);
}

KERNEL classify_pixels(GLOBAL const float* smooth, Int3 extent, GLOBAL const float* background,
                       GLOBAL const float* peaks, Int3 small, Int3 factors, Levels levels, Creases creases,
                       GLOBAL uchar* mask, GLOBAL uchar* brightness) {
  const int i = item_index();
  if (i >= size_of(extent)) return;
  const Int3 place = place_of(i, extent);
  const Corners corners = corners_of(place, factors, small);
  const float peak = enlarged(peaks, corners);
  const float ground = enlarged(background, corners);
  const float excess = excess_of(smooth[i], ground, peak, levels);
  const int is_inner = place.y >= creases.down && place.y + creases.down < extent.y &&
                       place.x >= creases.across && place.x + creases.across < extent.x;
  const int down = is_inner * creases.down * extent.x;
  const int across = is_inner * creases.across;
  mask[i] = excess > 0 && !is_crease(bend_at(smooth + i, down, across, creases.unit),
                                     smooth[i] - ground - levels.base, peak - levels.base, creases);
  brightness[i] = excess > 0 ? brightness_of(excess, peak, levels) : 0;
}

KERNEL weigh_depths(GLOBAL const float* depth, GLOBAL const uchar* brightness, float dark, float per_level,
                    GLOBAL float* out, int count) {
  const int i = item_index();
  if (i < count) out[i] = weighted_depth(depth[i], brightness[i], dark, per_level);
}

// Each label has its depth and then its size. Floats that are not negative have the order of their bits.
KERNEL tally_depths(GLOBAL const uint* labels, GLOBAL const uchar* mask, GLOBAL const float* depth, int count,
                    GLOBAL uint* objects) {
  const int i = item_index();
  if (i >= count || mask[i] == 0) return;
  atomic_max(&objects[2 * labels[i]], as_uint(depth[i]));
  atomic_add(&objects[2 * labels[i] + 1], 1U);
}

KERNEL renumber_labels(GLOBAL const uint* table, GLOBAL uint* labels, int count) {
  const int i = item_index();
  if (i < count && labels[i] != 0) labels[i] = table[labels[i]];
}

KERNEL fill_outside_mask(GLOBAL const uchar* mask, Real value, RESULT(image), int count) {
  const int i = item_index();
  if (i < count && mask[i] == 0) write_real(TYPED(image), i, value);
}

KERNEL enlarge_binned_labels(GLOBAL const float* cover, GLOBAL const uint* own, GLOBAL const uint* nearby,
                             Int3 small, Int3 factors, Int3 extent, GLOBAL uint* labels) {
  const int i = item_index();
  if (i >= size_of(extent)) return;
  const Int3 place = place_of(i, extent);
  const int block = index_of(at(place.z / factors.z, place.y / factors.y, place.x / factors.x), small);
  labels[i] = enlarged_label(enlarged(cover, corners_of(place, factors, small)), own[block], nearby[block]);
}

KERNEL copy_some_pixels(GLOBAL const int* pairs, GLOBAL const uchar* source, int bytes, GLOBAL uchar* result,
                        int count) {
  const int i = item_index();
  if (i >= count) return;
  for (int k = 0; k < bytes; ++k)
    result[(ulong)pairs[2 * i] * bytes + k] = source[(ulong)pairs[2 * i + 1] * bytes + k];
}
