// One pixel in memory and the four components that a kernel sees, by the conversion rules of
// OpenCL.
#pragma once

#include "device/images/access.h"

namespace kloupe::engine::images {

/// The reverse of `encode`. Components that the format lacks are 0, or 1 for alpha.
Texel decode(const launch::Image &image, const uint8_t *pixel, TexelType type);

/// What CLK_ADDRESS_CLAMP gives outside the image.
Texel borderColour(const launch::Image &image, TexelType type);

} // namespace kloupe::engine::images
