// What the nuclei job computes at one pixel.
#pragma once

#include "core/portable.h"

#ifdef GLOBAL
#define FLOATS GLOBAL const float*
#else
#define FLOATS const float*
#endif

BEGIN_PORTABLE

/// A pixel is in the mask where value - background - base > max(fraction (peak - base), floor).
typedef struct {
  float base;
  float fraction;
  float floor;
} Levels;

FUNCTION float level_under(float peak, Levels levels) {
  return greater(levels.fraction * (peak - levels.base), levels.floor);
}

FUNCTION float excess_of(float value, float background, float peak, Levels levels) {
  return value - background - levels.base - level_under(peak, levels);
}

/// Curvature by second differences. The greatest in any direction is mean + sqrt(spread). Values are
/// multiplied by `unit` first, so that squares stay within the range of floats.
typedef struct {
  float mean;
  float spread;
} Bend;

FUNCTION Bend bend_at(FLOATS at, int down, int across, float unit) {
  const float along_x = (at[-across] + at[across]) * 0.5F - at[0];
  const float along_y = (at[-down] + at[down]) * 0.5F - at[0];
  const float twist =
      ((at[down + across] + at[-down - across]) - (at[down - across] + at[across - down])) * (0.25F * unit);
  const float skew = (along_x - along_y) * unit;
  const Bend bend = {(along_x + along_y) * unit, skew * skew + twist * twist};
  return bend;
}

/// A crease is the dim line or notch where nuclei meet. There the image curves upwards, over steps of `down`
/// and `across`, by more than `least` times its height. Steps of 0, as near the border, find none.
typedef struct {
  int down;
  int across;
  float least;
  float unit;
} Creases;

/// What is nearly as bright as the peak nearby is texture.
FUNCTION bool is_crease(Bend bend, float height, float peak, Creases creases) {
  const float missing = creases.least * (creases.unit * (height + 0.4F * (peak - height))) - bend.mean;
  return (height < 0.8F * peak) & ((missing < 0) | (bend.spread > missing * missing));
}

/// From 0 at a nucleus's edge to 255 at the peak nearby.
FUNCTION uchar brightness_of(float excess, float peak, Levels levels) {
  const float level = level_under(peak, levels);
  const float room = greater(greater(peak - levels.base - level, level), 0x1p-126F);
  return (uchar)(int)(255 * lesser(greater(0, exact_divide(excess, room)), 1));
}

/// The depth, scaled by `dark` + `per_level` brightness. A mask without background is infinitely deep.
FUNCTION float weighted_depth(float depth, uchar brightness, float dark, float per_level) {
  return lesser(depth, 1e6F) * (dark + per_level * (float)(int)brightness);
}

/// Lifts the background by its `rise` nearby, once that is well over the usual.
FUNCTION float lifted(float background, float rise, float usual) {
  return background + lesser(greater(2 * (rise - usual), 0), rise);
}

/// A binned mask is enlarged by its smoothed `cover`, and a pixel that it gains takes a label from nearby.
FUNCTION uint enlarged_label(float cover, uint own, uint nearby) {
  return cover <= 0.5F ? 0 : own != 0 ? own : nearby;
}

END_PORTABLE
